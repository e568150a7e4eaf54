import { mkdirSync } from "node:fs";
import { Hasher, SizeOnlyHasher } from "../stages/protect/hasher.js";
import { compileKeyGlobs, maskKeys } from "../stages/protect/redact/key-globs.js";
import { Redactor } from "../stages/protect/redact/redactor.js";
import { currentPrivacy } from "../workspace/compiled-privacy.js";
import { CONFIG_FILE, DEFAULT_CONFIG } from "../workspace/config.js";
import { createDataFolder, dataPaths } from "../workspace/data-folder.js";
import { createHashKey, findHashKey } from "../workspace/hash-key.js";
import { type Protection, protectionFor } from "../workspace/protection.js";
import { attempt, warnOnce } from "./faults.js";

/** A workspace's privacy settings, ready to apply. */
export interface Rules {
  /** `names`: the settings are not known, so no free text is safe to keep. */
  keeps: "raw" | "redacted" | "metadata" | "names";
  /** Empty when hashing is off. */
  digest(text: string): string;
  maskIgnored(value: unknown): unknown;
  redactor: Redactor;
}

const NO_HASHES = new SizeOnlyHasher();

// Compiling costs far more than a step does, and a server starts many runs under one config.
let compiled: { source: string; rules: Rules } | undefined;

/** Read for each run, so that a long-lived process follows changes to the config and the ignore file. */
export function loadRules(root: string): Rules {
  const { env } = process;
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
    const config = { ...DEFAULT_CONFIG, privacy };
    const keyPath = dataPaths(root).key;
    const findKey = (): Buffer => findHashKey({ config, env, keyPath })?.key ?? createHashKey(keyPath);
    const key = privacy.hash_inputs ? attempt("Steps are recorded without hashes", findKey) : undefined;
    return { protection: protectionFor({ config, env, root }, false), key };
  });
  const source = JSON.stringify(known ?? null);
  if (compiled?.source !== source) {
    const rules = attempt("The privacy settings are invalid, so payloads are not recorded", () =>
      compile(known?.protection, known?.key),
    );
    compiled = { source, rules: rules ?? compile() };
  }
  return compiled.rules;
}

function compile(protection?: Protection, key?: Buffer): Rules {
  const { privacy = DEFAULT_CONFIG.privacy, ignoredKeys = [] } = protection ?? {};
  const hasher = key ? new Hasher(key) : NO_HASHES;
  const isIgnored = compileKeyGlobs(ignoredKeys);
  return {
    keeps: protection ? whatIsKept(protection) : "names",
    digest: (text) => hasher.digest(text),
    maskIgnored: ignoredKeys.length === 0 ? (value) => value : (value) => maskKeys(value, isIgnored),
    redactor: new Redactor(privacy.redact),
  };
}

function whatIsKept({ privacy, metadataOnly }: Protection): Rules["keeps"] {
  if (metadataOnly) return "metadata";
  if (privacy.store_raw_io) return "raw";
  return privacy.store_redacted_io ? "redacted" : "metadata";
}
