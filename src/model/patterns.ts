// Long regular expressions are written as lists, so that each case can be read alone.

/** `"cat dogs?"` as the group `(?:cat|dogs?)`. */
export function anyWord(words: string): string {
  return `(?:${words.trim().split(/\s+/).join("|")})`;
}

/** Matches where any of the patterns does. Their own flags are ignored. */
export function anyOf(patterns: readonly RegExp[], flags = "i"): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

/** As `anyOf`, but only from the start of a word to the end of one. */
export function anyPhrase(patterns: readonly RegExp[], flags = "i"): RegExp {
  return new RegExp(String.raw`\b(?:${anyOf(patterns).source})\b`, flags);
}
