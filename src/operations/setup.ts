import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CONFIG_FILE } from "../config/paths.js";
import { withOverrides } from "../config/setting.js";
import { AgentProfError, systemCode } from "../model/errors.js";
import { checkHashKey, findHashKey } from "../privacy/hash-key.js";
import { type Config, DEFAULT_CONFIG } from "../stages/analyze/config.js";
import { enforcePrivacy } from "./privacy/enforce.js";
import { type Workspace, type WorkspaceOptions, withWorkspace } from "./workspace/workspace.js";

export interface InitResult {
  config_path: string;
  /** False if a config was there and was kept. */
  config_written: boolean;
  store_path: string;
}

export async function writeConfig(root: string, config: Config): Promise<void> {
  const { stringify } = await import("yaml");
  mkdirSync(root, { recursive: true });
  writeFileSync(
    join(root, CONFIG_FILE),
    `# Every key is optional. See docs/configuration.md in the agentprof package.\n${stringify(config)}`,
  );
}

/** Writes the config, the data folder and the store. `force` replaces an existing config; no data is touched. */
export async function init(options: WorkspaceOptions & { force?: boolean } = {}): Promise<InitResult> {
  const root = resolve(options.root ?? ".");
  const path = join(root, CONFIG_FILE);
  const write = options.force === true || !existsSync(path);
  if (write) await writeConfig(root, withOverrides(DEFAULT_CONFIG, { project: { name: basename(root) } }));
  return withWorkspace(options, async (workspace) => {
    await workspace.store.write({ create: true }, async (store) => {
      await workspace.ensureHashKey(store);
      await enforcePrivacy(workspace, store);
    });
    mkdirSync(workspace.reportsFolder, { recursive: true });
    return { config_path: path, config_written: write, store_path: workspace.store.path };
  });
}

export interface Check {
  name: "config" | "folders" | "store" | "hash_key";
  ok: boolean;
  message: string;
}

export interface DoctorResult {
  ok: boolean;
  checks: Check[];
}

/** Checks the config, folders, store and hash key, and changes none of them. */
export async function doctor(options: WorkspaceOptions = {}): Promise<DoctorResult> {
  const checks: Check[] = [];
  const check = async (name: Check["name"], run: () => Promise<string> | string): Promise<void> => {
    try {
      checks.push({ name, ok: true, message: await run() });
    } catch (error) {
      if (!(error instanceof AgentProfError) && !systemCode(error)) throw error;
      checks.push({ name, ok: false, message: (error as Error).message });
    }
  };
  await check("config", () =>
    withWorkspace(options, async (workspace) => {
      await check("folders", () => checkFolders(workspace));
      let storedCheck: string | null = null;
      await check("store", async () => {
        storedCheck = await readKeyCheck(workspace);
        return `${workspace.store.path} opens.`;
      });
      await check("hash_key", () => checkKey(workspace, storedCheck));
      const raw = workspace.config.privacy.store_raw_io ? " It keeps payloads unredacted (privacy.store_raw_io)." : "";
      return existsSync(join(workspace.root, CONFIG_FILE))
        ? `${CONFIG_FILE} is valid.${raw}`
        : `There is no ${CONFIG_FILE}, so the defaults apply.`;
    }),
  );
  checks.unshift(checks.pop() as Check);
  return { ok: checks.every(({ ok }) => ok), checks };
}

function checkFolders({ dataFolder }: Workspace): string {
  if (!existsSync(dataFolder))
    throw new AgentProfError("not_found", `${dataFolder} does not exist. Run \`agentprof init\`.`);
  accessSync(dataFolder, constants.R_OK | constants.W_OK);
  return `${dataFolder} is writable.`;
}

/** Opens the store without migrating it. */
function readKeyCheck(workspace: Workspace): Promise<string | null> {
  return workspace.store.alone({}, async (use) => {
    const store = await use.open("read", { anyFormat: true });
    store.checkFormat();
    return store.keyCheck();
  });
}

function checkKey({ keyPlace }: Workspace, storedCheck: string | null): string {
  checkHashKey(keyPlace, storedCheck);
  const found = findHashKey(keyPlace);
  if (!found) return "A key will be made at the first ingest.";
  if (found.origin === keyPlace.path && process.platform !== "win32" && statSync(found.origin).mode & 0o077) {
    throw new AgentProfError("hash_key", `Other users can read ${found.origin}. Run chmod 600 on it.`);
  }
  return `The key comes from ${found.origin}.`;
}
