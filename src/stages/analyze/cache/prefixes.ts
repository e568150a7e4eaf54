import type { Segment } from "../../../model/facts.js";
import type { JoinedPrompt } from "../../../model/trace.js";

/** Folds text into a 53-bit key. The text is already an HMAC, so this need only mix well. */
export function extend(key: number, text: string): number {
  let low = key >>> 0;
  let high = Math.floor(key / 2 ** 32) ^ 0x41c6ce57;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = Math.imul(low ^ code, 0x9e3779b1) ^ (high >>> 15);
    high = Math.imul(high ^ code, 0x5f356495) ^ (low >>> 13);
  }
  return (Math.imul(high ^ (high >>> 16), 0x85ebca6b) >>> 11) * 2 ** 32 + (low >>> 0);
}

export function isHead({ role }: Segment): boolean {
  return role === "definition" || role === "system";
}

/** What identifies each prefix of a list of segments. The calls that share the list share this too. */
export class Prefixes {
  /** The key of each prefix, by its number of segments. */
  readonly keys: number[];
  /** For each prefix, its key up to its last definition or system message. */
  readonly heads: number[];
  /** The index of the first reply, or -1. */
  firstReply = -1;

  constructor(root: number) {
    this.keys = [root];
    this.heads = [root];
  }

  cover({ list, length }: JoinedPrompt): void {
    const { keys, heads } = this;
    for (let index = keys.length - 1; index < length; index++) {
      const segment = list.segments[index] as Segment;
      const key = extend(keys[index] as number, segment.digest);
      keys.push(key);
      heads.push(isHead(segment) ? key : (heads[index] as number));
      if (this.firstReply < 0 && segment.role === "assistant") this.firstReply = index;
    }
  }
}
