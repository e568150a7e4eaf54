import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../model/errors.js";
import { isObject, tryParseJson } from "../model/json.js";
import { CONFIG_FILE, dataPaths, replaceFile } from "./paths.js";
import { withOverrides } from "./setting.js";
import type { PrivacySettings } from "./settings.js";
import { DEFAULT_PRIVACY } from "./settings.js";

// The recorder has no YAML parser, so it reads the privacy settings as JSON, with a digest of the file they came from.

export function configDigest(root: string): string | null {
  const path = join(root, CONFIG_FILE);
  return existsSync(path) ? hash("sha256", readFileSync(path)) : null;
}

function readCompiled(root: string, digest: string): PrivacySettings | null {
  const path = dataPaths(root).privacy;
  const compiled = existsSync(path) ? tryParseJson(readFileSync(path, "utf8")) : undefined;
  const isCurrent = isObject(compiled) && compiled.config_digest === digest;
  return isCurrent ? withOverrides(DEFAULT_PRIVACY, compiled.privacy) : null;
}

export function compilePrivacy(root: string, digest: string, privacy: PrivacySettings): void {
  try {
    if (readCompiled(root, digest)) return;
    replaceFile(dataPaths(root).privacy, JSON.stringify({ config_digest: digest, privacy }));
  } catch (error) {
    // Where the data folder is absent or read-only, commands still work, and a recorder says that its copy is stale.
    if (!systemCode(error)) throw error;
  }
}

/** Null if the config file has changed since it was compiled. */
export function currentPrivacy(root: string): PrivacySettings | null {
  const digest = configDigest(root);
  return digest === null ? DEFAULT_PRIVACY : readCompiled(root, digest);
}
