/** A stretch of text to replace with a marker. `end` is exclusive. */
export interface Mask {
  start: number;
  end: number;
  kind: string;
  /** Put around the marker when it replaces a JSON number, array or object, so that the JSON stays valid. */
  quote?: string;
}

export interface Matcher {
  /** `find` runs only on a text that holds one of these. Case is ignored and any digit stands for all. */
  triggers: readonly string[];
  /** `triggerEnds` tells where the triggers are, which is faster than a pattern with as many words. */
  find(text: string, masks: Mask[], triggerEnds: () => number[]): void;
}

export const BUILT_IN_KINDS: readonly string[] = [
  "email",
  "phone",
  "card",
  "jwt",
  "api_key",
  "private_key",
  "secret",
  "url_query",
  "identity",
  "name",
  "birth_date",
  "address",
  "bank_account",
  "national_id",
  "user",
];

/** Stands in for `\b`, which fails after `_`, after an escape such as `\n`, and after `%20` or a colour code. */
export const WORD_START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrtbf]|%[0-9A-F]{2}|\[[0-9;]{1,8}m)`;

/** For a lookbehind: the start of a line or string, with any line number, diff mark and indent. */
export const LINE_START = String.raw`(?:^|[\n"']|\\n)(?: {0,8}\d{1,6}(?:[\t→:]|\\{1,16}t)|\+)?(?:[ \t]|\\{1,16}t){0,64}`;

export function markerFor(kind: string): string {
  return `[${kind.toUpperCase().replace(/[^\p{L}\p{N}]+/gu, "_") || "CUSTOM"}]`;
}

/** Runs a sticky or global pattern from `index`. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Where a sticky pattern that starts at `index` ends; `index` itself if it does not match. */
export function skip(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : index;
}

/**
 * The first match of a sticky pattern from `index`, tried only where the global `starts` matches. V8 skips quickly to a
 * plain prefix, but tries a pattern that opens with a lookbehind at every character.
 */
export function nextMatch(starts: RegExp, pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  for (let start = matchAt(starts, text, index); start; start = matchAt(starts, text, start.index + 1)) {
    const match = matchAt(pattern, text, start.index);
    if (match) return match;
  }
  return null;
}

/** Masks the last group of each match of a global pattern. That group must end the match. */
export function maskLastGroups(kind: string, pattern: RegExp, text: string, masks: Mask[]): void {
  for (let match = matchAt(pattern, text, 0); match; match = pattern.exec(text)) {
    masks.push({ start: pattern.lastIndex - (match.at(-1) ?? "").length, end: pattern.lastIndex, kind });
  }
}

export function lastGroupMatcher(kind: string, triggers: readonly string[], pattern: RegExp): Matcher {
  return { triggers, find: (text, masks) => maskLastGroups(kind, pattern, text, masks) };
}

/** Sorts masks and joins those that overlap. The earliest, then the longest, gives the result its kind. */
export function mergeOverlaps(masks: Mask[]): Mask[] {
  if (masks.length < 2) return masks;
  const merged: Mask[] = [];
  let last: Mask | undefined;
  for (const mask of masks.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (last && mask.start < last.end) {
      last.end = Math.max(last.end, mask.end);
    } else {
      last = mask;
      merged.push(mask);
    }
  }
  return merged;
}
