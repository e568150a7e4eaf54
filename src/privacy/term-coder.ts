import type { Terms } from "../model/facts.js";
import { TERM_CHARS } from "../model/facts.js";
import { memoize } from "../model/memo.js";
import { isFigure } from "../payload/signals/terms.js";
import type { Hasher } from "./hasher.js";

const CODE_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";

/**
 * Turns stems into short codes, so that two spans of a trace can be compared for shared words. A code depends on the
 * hash key and on the trace, so the frequency of codes across a store says nothing about the words.
 */
export class TermCoder {
  private readonly keyed: (text: string) => number;

  constructor(hasher: Hasher) {
    this.keyed = memoize((text) => {
      const digest = hasher.digest(`term ${text}`);
      return digest === "" ? 0 : Buffer.from(digest, "base64url").readInt32LE();
    });
  }

  /** Undefined when there are no stems, or hashing is off. A figure's code starts with `#`. */
  encode(traceId: string, list: readonly string[]): Terms | undefined {
    const salt = list.length > 0 ? this.keyed(traceId) : 0;
    if (salt === 0) return undefined;
    let codes = "";
    for (const stem of list) {
      let bits = Math.imul(this.keyed(stem) ^ salt, 0x9e3779b1);
      bits = Math.imul(bits ^ (bits >>> 15) ^ (salt << 7), 0x85ebca6b) >>> 8;
      if (isFigure(stem)) codes += "#";
      for (let left = TERM_CHARS - Number(isFigure(stem)); left > 0; left--, bits >>= 6)
        codes += CODE_DIGITS[bits & 63];
    }
    return codes as Terms;
  }
}
