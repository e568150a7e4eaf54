// Patterns from the user's config, which are often written for Python's `re`.

import { CHARACTER_AND_SPACE_ESCAPES, findInDecoded } from "./escapes.js";
import { type Mask, matchAt } from "./masks.js";

export interface CustomPattern {
  kind: string;
  pattern: RegExp;
}

// Escapes and character classes are matched whole, so that nothing inside them is mistaken for syntax.

/** Finds the matches that start before `cut`, however far past it they run. */
export function findCustom(text: string, cut: number, patterns: readonly CustomPattern[]): Mask[] {
  const find = (searched: string): Mask[] => patterns.flatMap((custom) => matchesBefore(searched, cut, custom));
  // A pattern is written for the text as a person reads it: its `\b` should hold after an escaped line break.
  const isEscaped = text.slice(0, cut).includes("\\");
  return isEscaped ? find(text).concat(findInDecoded(text, CHARACTER_AND_SPACE_ESCAPES, find)) : find(text);
}

function matchesBefore(text: string, cut: number, { kind, pattern }: CustomPattern): Mask[] {
  const masks: Mask[] = [];
  for (let match = matchAt(pattern, text, 0); match && match.index < cut; match = pattern.exec(text)) {
    if (match[0]) masks.push({ start: match.index, end: pattern.lastIndex, kind });
    else pattern.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
  }
  return masks;
}
