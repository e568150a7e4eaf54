import type { Segment } from "../../model/facts.js";
import type { Money } from "../../model/money.js";
import { type PromptTokens, promptTokens, type Step } from "../../model/trace.js";

/** UTF-8 bytes a token: the usual figure, and the densest that we believe (JSON full of numbers, or Chinese). */
const USUAL_BYTES = 4;
const DENSEST_BYTES = 2.2;
/** Role markers and other framing that providers add to each message. */
const FRAMING_TOKENS = 8;

let lastGroup = { agent: "", name: "", model: null as string | null, key: "\n\nnull" };

/** Calls in a row are mostly of one group, and a map need not hash a key that it has seen. */
export function callGroup({ agent, name, model }: Step): string {
  if (agent !== lastGroup.agent || name !== lastGroup.name || model !== lastGroup.model)
    lastGroup = { agent, name, model, key: `${agent}\n${name}\n${model}` };
  return lastGroup.key;
}

export function sameSegment(a: Segment | undefined, b: Segment | undefined): boolean {
  return a !== undefined && b !== undefined && a.digest === b.digest && a.digest !== "";
}

/** Gives a call that continues another its whole prompt. Only calls with usage need it, and those that lead to one. */
export function joinPrompts(steps: readonly Step[]): void {
  if (!steps.some((step) => step.input.continues !== undefined && step.usage)) return;
  const byId = new Map<string, Step>();
  for (const step of steps) {
    const { continues, prompt } = step.input;
    const earlier = continues === undefined ? undefined : byId.get(continues)?.input;
    if (earlier?.prompt && prompt)
      step.input = { ...step.input, prompt: earlier.prompt.concat(prompt), blocks: earlier.blocks };
    if (prompt) byId.set(step.id, step);
  }
}

/**
 * Estimates the tokens in each message from its size, scaled to the count that the provider reported. If that would
 * take an implausible density, the export has left part of the prompt out, and the excess is hidden rather than
 * billed to the messages. A prompt that continues the previous one keeps that one's counts, so the growth in the
 * reported count goes to the new messages alone.
 */
export function estimateTokens(steps: readonly Step[]): void {
  const latest = new Map<string, Step>();
  for (const step of steps) {
    const { prompt } = step.input;
    const total = step.usage ? promptTokens(step.usage) : 0;
    if (!prompt || total === 0) continue;
    const group = callGroup(step);
    const previous = latest.get(group) ?? null;
    latest.set(group, step);

    const before = previous?.input.prompt ?? [];
    let shared = 0;
    const most = Math.min(prompt.length, before.length);
    while (shared < most && sameSegment(prompt[shared], before[shared])) shared++;
    const known = previous?.tokens;
    const added = known && shared === before.length ? fit(prompt.slice(shared), total - known.total) : null;
    if (known && added && (added.hidden === 0 || shared < prompt.length)) {
      step.tokens = {
        segments: known.segments.concat(added.segments),
        hidden: known.hidden + added.hidden,
        total,
        previous,
        shared,
      };
    } else {
      const { segments, hidden } = fit(prompt, total) as Fit;
      step.tokens = { segments, hidden, total, previous, shared };
    }
  }
}

type Fit = Pick<PromptTokens, "segments" | "hidden">;

function fit(segments: readonly Segment[], tokens: number): Fit | null {
  if (tokens < 0 || (tokens === 0 && segments.length > 0)) return null;
  let bytes = 0;
  for (const segment of segments) bytes += segment.size;
  const isPlausible = bytes > 0 && tokens <= bytes / DENSEST_BYTES + FRAMING_TOKENS * segments.length;
  const visible = isPlausible ? tokens : Math.min(tokens, Math.round(bytes / USUAL_BYTES));
  const counts: number[] = [];
  let sizeSoFar = 0;
  let given = 0;
  for (const segment of segments) {
    sizeSoFar += segment.size;
    const due = bytes > 0 ? Math.round((visible * sizeSoFar) / bytes) : 0;
    counts.push(due - given);
    given = due;
  }
  return { segments: counts, hidden: tokens - visible };
}

/** How many of the prompt's tokens from `from` to `to` were read from the cache, which holds the front. */
export function cachedWithin(step: Step, from: number, to: number): number {
  return Math.max(0, Math.min(to, step.usage?.cacheRead ?? 0) - from);
}

/** What was paid for the prompt's tokens from `from` to `to`: first come cache reads, then writes, then the rest. */
export function paidWithin(step: Step, from: number, to: number): number {
  const { usage, split } = step;
  if (!usage || !split) return 0;
  const read = usage.cacheRead ?? 0;
  return (
    shareOf(split.cacheRead, read, from, to) +
    shareOf(split.cacheWrite, usage.cacheWrite, from - read, to - read) +
    shareOf(split.input, usage.input, from - read - usage.cacheWrite, to - read - usage.cacheWrite)
  );
}

/** The part of a cost that falls on its tokens from `from` to `to`. */
function shareOf(cost: Money, size: number, from: number, to: number): number {
  const tokens = Math.min(to, size) - Math.max(from, 0);
  return tokens > 0 ? (Number(cost) * tokens) / size : 0;
}
