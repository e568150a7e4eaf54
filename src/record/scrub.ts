import { compileKeyGlobs, maskKeys } from "../stages/protect/redact/key-globs.js";
import { snapshot } from "./snapshot.js";

export const DEFAULT_SECRET_PATTERNS: readonly string[] =
  "*password* *passwd* *secret* *token* *api_key* *apikey* *access_key* *credential* authorization cookie *ssn*".split(
    " ",
  );

/** A copy with `«redacted»` under each key that matches a pattern. Only `*` and `?` are special. For `redact` hooks. */
export function scrub<T>(value: T, patterns: readonly string[] = DEFAULT_SECRET_PATTERNS): T {
  if (value === undefined) return value;
  const matches = compileKeyGlobs(patterns.map((pattern) => pattern.replaceAll("[", "[[]")));
  return maskKeys(snapshot(value), matches) as T;
}
