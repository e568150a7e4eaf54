// JSON writers may spell any character as an escape: `\u0040` for `@`, `\/` for `/`, with more backslashes at each
// level of nesting. Terminals put colour codes anywhere. Matchers read a decoded copy, and their masks are moved back
// onto the source.

import type { Mask } from "./masks.js";

export const ESCAPE_TRIGGERS: readonly string[] = ["\\u", "\\/"];

// The lookbehind tries each run of backslashes once, which keeps the search linear.
export const CHARACTER_ESCAPES = /(?<!\\)(\\+)(u(?!005[cC])[0-9a-fA-F]{4}|\/)/g;
export const CHARACTER_AND_SPACE_ESCAPES = /(?<!\\)(\\+)(u(?!005[cC])[0-9a-fA-F]{4}|[/nrt])/g;

export const COLOUR_TRIGGERS: readonly string[] = ["\x1b[", "\\u001b[", "\\x1b[", "\\033[", "\\e[", "^[["];
/** A terminal's colour or erase code, with its escape character raw or spelled out. It decodes to nothing. */
export const COLOUR_CODES = new RegExp(
  String.raw`(?:${"\x1b"}|\^\[|(?<!\\)\\{1,128}(?:u001[bB]|x1[bB]|033|e))(?:\[[\d;:]{0,32}[mK]|\(B)`,
  "g",
);

const SHORT_ESCAPES: Record<string, string> = { "/": "/", n: "\n", r: "\r", t: "\t" };

export function findInDecoded(source: string, escapes: RegExp, find: (text: string) => Mask[]): Mask[] {
  // From decodedEnds[i] on, the source is shifts[i] characters ahead of the copy.
  const decodedEnds: number[] = [];
  const passedAt: number[] = [];
  const shifts: number[] = [];
  let shift = 0;
  let decoded = "";
  let copied = 0;
  escapes.lastIndex = 0;
  for (let match = escapes.exec(source); match; match = escapes.exec(source)) {
    const [spelling, backslashes = "", code = ""] = match;
    const character = code ? decode(backslashes.length, code) : "";
    decoded += source.slice(copied, match.index) + character;
    copied = match.index + spelling.length;
    shift += spelling.length - character.length;
    decodedEnds.push(decoded.length);
    passedAt.push(decoded.length + (character ? 0 : 1));
    shifts.push(shift);
  }
  const masks = find(decoded + source.slice(copied));
  for (const mask of masks) {
    mask.start += shifts[countUpTo(decodedEnds, mask.start) - 1] ?? 0;
    // A colour code just after a mask stays outside it.
    mask.end += shifts[countUpTo(passedAt, mask.end) - 1] ?? 0;
  }
  return masks;
}

function decode(backslashes: number, code: string): string {
  const character = SHORT_ESCAPES[code] ?? String.fromCharCode(Number.parseInt(code.slice(1), 16));
  if (character !== '"') return character;
  // A quote's backslashes tell its nesting level: `\u0022` is `\"`, and `\\u0022` is `\\\"`.
  return `${"\\".repeat(backslashes % 2 === 1 ? backslashes : 2 * backslashes - 1)}"`;
}

function countUpTo(sorted: readonly number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
