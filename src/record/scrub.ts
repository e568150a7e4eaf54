import { compileKeyGlobs, maskKeys } from "../privacy/redact/key-globs.js";
import { SECRET_GLOBS, SHORT_SECRET_WORDS } from "../privacy/redact/sensitive-keys.js";
import { snapshot } from "./snapshot.js";

export const DEFAULT_SECRET_PATTERNS: readonly string[] = [
  ...SECRET_GLOBS,
  ...SHORT_SECRET_WORDS.map((word) => `*${word}*`),
];

/** A copy with `«redacted»` under each key that matches a pattern. Only `*` and `?` are special. For `redact` hooks. */
export function scrub<T>(value: T, patterns: readonly string[] = DEFAULT_SECRET_PATTERNS): T {
  if (value === undefined) return value;
  const matches = compileKeyGlobs(patterns.map((pattern) => pattern.replaceAll("[", "[[]")));
  return maskKeys(snapshot(value), matches) as T;
}
