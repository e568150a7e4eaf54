// A provider's prompt cache: per model, by prefix, in whole parts.
import type { PromptPart } from "./prompt.js";

export const MINIMUM_CACHED_TOKENS = 1024;

interface Entry {
  next: Map<string, Entry>;
  /** An entry cannot be read until a call that writes it has been answered. */
  readyAt: number;
  lastUsed: number;
  everRead: boolean;
}

export interface Lookup {
  readTokens: number;
  /** The part of `readTokens` that no call had read since it was written. */
  firstReadTokens: number;
}

function entryAt(entries: Map<string, Entry>, key: string): Entry {
  let entry = entries.get(key);
  if (!entry) {
    entry = { next: new Map(), readyAt: 0, lastUsed: Number.NEGATIVE_INFINITY, everRead: false };
    entries.set(key, entry);
  }
  return entry;
}

export class PromptCache {
  readonly #models = new Map<string, Entry>();
  readonly #lifetimeMs: number;

  constructor(lifetimeMinutes: number) {
    this.#lifetimeMs = lifetimeMinutes * 60_000;
  }

  /** Reads the longest live prefix and stores the rest. Calls must arrive in the order of their starts. */
  use(model: string, parts: PromptPart[], { start, end }: { start: number; end: number }): Lookup {
    const hits: [Entry, tokens: number][] = [];
    let readTokens = 0;
    let hitting = true;
    let entry = entryAt(this.#models, model);
    for (const part of parts) {
      entry = entryAt(entry.next, part.key);
      if (start - entry.lastUsed > this.#lifetimeMs) Object.assign(entry, { readyAt: end, everRead: false });
      hitting &&= entry.readyAt <= start;
      if (hitting) {
        hits.push([entry, part.tokens]);
        readTokens += part.tokens;
      }
      entry.readyAt = Math.min(entry.readyAt, end);
      entry.lastUsed = start;
    }
    if (readTokens < MINIMUM_CACHED_TOKENS) return { readTokens: 0, firstReadTokens: 0 };
    let firstReadTokens = 0;
    for (const [hit, tokens] of hits) {
      if (!hit.everRead) firstReadTokens += tokens;
      hit.everRead = true;
    }
    return { readTokens, firstReadTokens };
  }
}
