import { createHmac, randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dataPaths } from "../config/paths.js";
import type { PrivacySettings } from "../config/settings.js";
import { AgentProfError, systemCode } from "../model/errors.js";

const MIN_KEY_BYTES = 16;

/** Where a workspace's key may be. */
export interface KeyPlace {
  /** The name of the variable that holds it, if it is set. */
  variable: string;
  env: NodeJS.ProcessEnv;
  path: string;
}

export function keyPlace(privacy: PrivacySettings, { env, root }: { env: NodeJS.ProcessEnv; root: string }): KeyPlace {
  return { variable: privacy.hmac_salt_env, env, path: dataPaths(root).key };
}

/** The key from the configured variable, else the workspace's own. Null if there is neither yet. */
export function findHashKey({ variable, env, path }: KeyPlace): { key: Buffer; origin: string } | null {
  const given = env[variable];
  if (!given && !existsSync(path)) return null;
  const origin = given ? variable : path;
  const key = Buffer.from(given || readFileSync(path, "utf8").trim());
  if (key.length < MIN_KEY_BYTES) {
    throw new AgentProfError("hash_key", `The hash key in ${origin} must be at least ${MIN_KEY_BYTES} bytes long.`);
  }
  return { key, origin };
}

/** Recorders hold no lock. A link appears whole and never replaces a file, so all who race get the winner's key. */
export function createHashKey({ path }: KeyPlace): Buffer {
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
  return Buffer.from(readFileSync(path, "utf8").trim());
}

/** Tells whether two stores share a key, and nothing of the key. */
export function keyCheck(key: Buffer): string {
  return createHmac("sha256", key).update("agentprof key check").digest("hex");
}

/** Refuses a key other than the one that a store's hashes were made with: mixed keys would hide every repeat. */
export function checkHashKey(place: KeyPlace, storedCheck: string | null): Buffer | null {
  const found = findHashKey(place);
  if (storedCheck === null || (found && keyCheck(found.key) === storedCheck)) return found?.key ?? null;
  throw new AgentProfError(
    "hash_key",
    `${found ? `The hash key in ${found.origin} is not the one` : "There is no hash key, but there was one"} that this ` +
      `store was made with. Set ${place.variable} as it was or restore ${place.path}, ` +
      "or start again with `agentprof store reset`.",
  );
}
