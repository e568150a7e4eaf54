import { TERM_CHARS, type Terms } from "../../../model/facts.js";
import { memoize } from "../../../model/memo.js";
import type { Hasher } from "../hasher.js";

const STOP_WORDS = new Set(
  `the and for are was were has have had not but you your our its this that these those with from into onto about after
   before over under than then there here what when where which who whom why how can could will would should may might
   does did get got been being any all each some such only also just very more most many much per via out off they them
   their his her she him please according`.split(/\s+/),
);

/** Scripts without spaces are cut into pairs of characters. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|\d+(?:[.,]\d+)*|[\p{L}\p{M}]{3,}/gu;
const STEM_CHARS = 5;
const CODE_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";

/** The distinct numbers and word stems of a text, in order, without words that carry no topic. */
export function stems(text: string, limit: number): string[] {
  const found = new Set<string>();
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    if (!STOP_WORDS.has(word)) found.add(isFigure(word) ? word : word.replace(/(?<=...)s$/, "").slice(0, STEM_CHARS));
    if (found.size === limit) break;
  }
  return [...found];
}

function isFigure(stem: string): boolean {
  return stem.charCodeAt(0) <= 0x39;
}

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
    return codes;
  }
}
