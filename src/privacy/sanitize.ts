import { memoize } from "../model/memo.js";
import type { RunDocument } from "../model/run-document.js";
import { nameWords } from "../payload/effect.js";
import { PrivacyPolicy } from "./policy.js";
import { compileKeyGlobs, maskKeys } from "./redact/key-globs.js";
import { SECRET_GLOBS, SHORT_SECRET_WORDS } from "./redact/sensitive-keys.js";
import { mapRun } from "./run-document.js";
import type { PolicySettings } from "./settings.js";

/**
 * A run as it may be handed to others: redacted under today's policy, whatever it was stored under, and with the whole
 * value masked under any key that mentions a secret. Its ids are kept, so that it can be matched with the store.
 */
export function sanitizeRun(document: RunDocument, settings: PolicySettings): RunDocument {
  const privacy = { ...settings.privacy, store_raw_io: false };
  const scrubber = new PrivacyPolicy({ ...settings, privacy }, null).scrubberFor();
  const matchesGlob = compileKeyGlobs([...SECRET_GLOBS, ...settings.ignoredKeys]);
  // As whole last words, so that `max_tokens` and `className` survive.
  const isSecret = memoize((key) => matchesGlob(key) || SHORT_SECRET_WORDS.includes(nameWords(key).at(-1) ?? ""));
  return mapRun(
    document,
    (id) => id,
    (name, value) => maskKeys(scrubber.field(name, value), isSecret),
  );
}
