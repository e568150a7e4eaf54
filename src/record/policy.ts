import { mkdirSync } from "node:fs";
import { currentPrivacy } from "../config/compiled-privacy.js";
import { CONFIG_FILE, createDataFolder, dataPaths } from "../config/paths.js";
import { DEFAULT_PRIVACY } from "../config/settings.js";
import { createHashKey, findHashKey, keyPlace } from "../privacy/hash-key.js";
import { PrivacyPolicy } from "../privacy/policy.js";
import type { PolicySettings } from "../privacy/settings.js";
import { readPolicySettings } from "../privacy/settings.js";
import { attempt, warnOnce } from "./faults.js";

/** A workspace's privacy policy, as the recorder found it. */
export interface FoundPolicy {
  policy: PrivacyPolicy;
  /** False if the settings could not be read. Then no free text is safe to keep. */
  isKnown: boolean;
}

const STRICTEST: PolicySettings = { privacy: DEFAULT_PRIVACY, keepBodies: false, metadataOnly: true, ignoredKeys: [] };

// Compiling costs far more than a step does, and a server starts many runs under one config.
let compiled: { source: string; found: FoundPolicy } | undefined;

/** Read for each run, so that a long-lived process follows changes to the config and the ignore file. */
export function loadPolicy(root: string): FoundPolicy {
  const place = { env: process.env, root };
  attempt(`Runs cannot be recorded in ${root}`, () => {
    createDataFolder(root);
    mkdirSync(dataPaths(root).runs, { recursive: true });
  });
  const known = attempt("The privacy settings cannot be read, so payloads are not recorded", () => {
    const privacy = currentPrivacy(root);
    if (!privacy) {
      warnOnce(`${CONFIG_FILE} is new or changed, so payloads are not recorded. Run \`agentprof init\` in ${root}.`);
      return undefined;
    }
    const findKey = (): Buffer => findHashKey(keyPlace(privacy, place))?.key ?? createHashKey(keyPlace(privacy, place));
    const key = privacy.hash_inputs ? attempt("Steps are recorded without hashes", findKey) : undefined;
    return { settings: readPolicySettings(privacy, place), key: key ?? null };
  });

  const source = JSON.stringify(known ?? null);
  if (compiled?.source !== source) {
    const policy = attempt(
      "The privacy settings are invalid, so payloads are not recorded",
      () => known && new PrivacyPolicy(known.settings, known.key),
    );
    compiled = { source, found: { policy: policy ?? new PrivacyPolicy(STRICTEST, null), isKnown: Boolean(policy) } };
  }
  return compiled.found;
}
