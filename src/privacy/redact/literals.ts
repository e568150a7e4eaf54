// Exact values to mask: the user and session id of the span that the text belongs to.

import { type Mask, matchAt, WORD_START } from "./masks.js";

/** Shorter ids, such as "1" or "bob", would match all over ordinary text. */
const SHORTEST_LITERAL = 4;
const NESTING_LEVELS = 4;

const AT_WORD_START = new RegExp(`${WORD_START}|(?![A-Za-z0-9])`, "y");
const AT_WORD_END = /(?<![A-Za-z0-9])|(?![A-Za-z0-9])/y;
const CHANGED_BY_JSON = /["\\\n\r\t]/;

export function findLiterals(text: string, literals: readonly string[], masks: Mask[]): void {
  for (const literal of literals) {
    if (literal.length < SHORTEST_LITERAL) continue;
    findSpelling(text, literal, masks);
    if (!CHANGED_BY_JSON.test(literal)) continue;
    let spelling = literal;
    for (let level = 0; level < NESTING_LEVELS; level++) {
      spelling = JSON.stringify(spelling).slice(1, -1);
      findSpelling(text, spelling, masks);
    }
  }
}

function findSpelling(text: string, spelling: string, masks: Mask[]): void {
  for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + 1)) {
    const end = start + spelling.length;
    if (matchAt(AT_WORD_START, text, start) && matchAt(AT_WORD_END, text, end)) {
      masks.push({ start, end, kind: "identity" });
    }
  }
}
