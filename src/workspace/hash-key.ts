import { createHmac, randomBytes } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { AgentProfError } from "../model/errors.js";
import type { Store } from "../sinks/store/store.js";
import type { Workspace } from "./workspace.js";

const MIN_KEY_BYTES = 16;

/** The key from the configured variable, else the workspace's own. Null if there is neither yet. */
export function findHashKey({ config, env, keyPath }: Workspace): { key: Buffer; origin: string } | null {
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

/** The store must be open for writing: its lock keeps two processes from each making a key. */
export async function ensureHashKey(workspace: Workspace, store: Store): Promise<Buffer> {
  const key = await checkHashKey(workspace, store);
  if (key) return key;
  const draft = `${workspace.keyPath}.new`;
  const created = randomBytes(32).toString("hex");
  writeFileSync(draft, `${created}\n`, { mode: 0o600, flush: true });
  renameSync(draft, workspace.keyPath);
  return Buffer.from(created);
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
