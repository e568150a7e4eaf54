import { createHmac, randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { AgentProfError, systemCode } from "../model/errors.js";
import type { Store } from "../sinks/store/store.js";
import type { Workspace } from "./workspace.js";

const MIN_KEY_BYTES = 16;

type KeyPlace = Pick<Workspace, "config" | "env" | "keyPath">;

/** The key from the configured variable, else the workspace's own. Null if there is neither yet. */
export function findHashKey({ config, env, keyPath }: KeyPlace): { key: Buffer; origin: string } | null {
  const variable = config.privacy.hmac_salt_env;
  const given = env[variable];
  if (!given && !existsSync(keyPath)) return null;
  const origin = given ? variable : keyPath;
  const key = Buffer.from(given || readFileSync(keyPath, "utf8").trim());
  if (key.length < MIN_KEY_BYTES) {
    throw new AgentProfError("hash_key", `The hash key in ${origin} must be at least ${MIN_KEY_BYTES} bytes long.`);
  }
  return { key, origin };
}

export async function ensureHashKey(workspace: Workspace, store: Store): Promise<Buffer> {
  return (await checkHashKey(workspace, store)) ?? createHashKey(workspace.keyPath);
}

/** Recorders hold no lock. A link appears whole and never replaces a file, so all who race get the winner's key. */
export function createHashKey(keyPath: string): Buffer {
  const draft = `${keyPath}.${randomBytes(6).toString("hex")}`;
  writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, keyPath);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
  return Buffer.from(readFileSync(keyPath, "utf8").trim());
}

/** Refuses a key other than the one that the store's hashes were made with: mixed keys would hide every repeat. */
export async function checkHashKey(workspace: Workspace, store: Store): Promise<Buffer | null> {
  const found = findHashKey(workspace);
  const expected = await store.getState<string>("key_check");
  if (expected === undefined || (found && keyCheck(found.key) === expected)) return found?.key ?? null;
  const { imports } = await store.db.one<{ imports: number }>("SELECT count(*) AS imports FROM imports");
  if (imports === 0) return found?.key ?? null;
  throw new AgentProfError(
    "hash_key",
    `${found ? `The hash key in ${found.origin} is not the one` : "There is no hash key, but there was one"} that this ` +
      `store was made with. Set ${workspace.config.privacy.hmac_salt_env} as it was or restore ${workspace.keyPath}, ` +
      "or start again with `agentprof store reset`.",
  );
}

export function keyCheck(key: Buffer): string {
  return createHmac("sha256", key).update("agentprof key check").digest("hex");
}
