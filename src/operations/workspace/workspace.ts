import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { compilePrivacy, configDigest } from "../../config/compiled-privacy.js";
import { loadConfig } from "../../config/load.js";
import { createDataFolder, dataPaths } from "../../config/paths.js";
import { shareResources } from "../../config/resources.js";
import { AgentProfError } from "../../model/errors.js";
import type { KeyPlace } from "../../privacy/hash-key.js";
import { checkHashKey, createHashKey, keyPlace } from "../../privacy/hash-key.js";
import type { PolicySettings } from "../../privacy/settings.js";
import { readPolicySettings } from "../../privacy/settings.js";
import { warnOnce } from "../../record/faults.js";
import { SharedStore } from "../../sinks/store/shared-store.js";
import type { Store } from "../../sinks/store/store.js";
import type { Config, ConfigOverrides } from "../../stages/analyze/config.js";
import { CONFIG_SETTINGS } from "../../stages/analyze/config.js";
import type { Pool } from "../../workers/pool.js";

/** The part of pino's interface that the library uses. Messages never hold trace content. */
export interface Logger {
  debug(fields: object, message: string): void;
}

export interface WorkspaceOptions {
  /** The folder that holds `agentprof.yml` and `.agentprof/`. Default: the current one. */
  root?: string;
  /** Worker threads. Default: the available cores, or as many as `memory` has room for. */
  workers?: number;
  /** The memory budget in megabytes. DuckDB gets a share of it and spills to disk beyond that. */
  memory?: number;
  /** Applied over `agentprof.yml`. */
  config?: ConfigOverrides;
  env?: NodeJS.ProcessEnv;
  logger?: Logger;
  /** How long to wait for another program to let go of the store. Default: 600. */
  waitSeconds?: number;
  /** Told what a user should hear whatever the call: a wait, a plugin not run, erased text. Default: a process warning. */
  onNotice?: (message: string) => void;
}

const DEFAULT_WAIT_SECONDS = 600;

/** A project folder: its config, store and worker pool. The last two open on first use. Calls on it may overlap. */
export class Workspace {
  readonly workers: number;
  readonly memory: number;
  readonly env: NodeJS.ProcessEnv;
  readonly logger: Logger;
  readonly dataFolder: string;
  readonly reportsFolder: string;
  readonly keyPlace: KeyPlace;
  readonly store: SharedStore;
  /** Plugins that the program itself put in the config, which need no trust. */
  readonly givenPlugins: readonly string[];
  private readonly noticed = new Set<string>();
  private openPool: Promise<Pool> | undefined;

  private constructor(
    readonly root: string,
    readonly config: Config,
    private readonly options: WorkspaceOptions,
    /** Of the config file. Null if there is none, or if the privacy settings are not the file's alone. */
    private readonly configDigest: string | null,
    /** For a workspace that stores nothing in `root`: the folder of its store, and of its key if `root` has none. */
    readonly scratchFolder?: string,
  ) {
    const resources = shareResources(options);
    this.workers = resources.workers;
    this.memory = resources.memory;
    this.env = options.env ?? process.env;
    this.logger = options.logger ?? { debug() {} };
    this.dataFolder = dataPaths(root).folder;
    this.reportsFolder = join(this.dataFolder, "reports");
    this.givenPlugins = options.config?.analyzers?.plugins?.modules ?? [];
    const keys = keyPlace(config.privacy, this);
    this.keyPlace = scratchFolder && !existsSync(keys.path) ? { ...keys, path: join(scratchFolder, "hash.key") } : keys;
    const { waitSeconds = DEFAULT_WAIT_SECONDS } = options;
    if (!(waitSeconds >= 0)) throw new AgentProfError("usage", "--wait must be a number of seconds, 0 or more.");
    const storeOptions = {
      memoryMegabytes: resources.databaseMemory,
      threads: Math.min(this.workers, availableParallelism()),
      waitSeconds,
      onWait: (message: string) => this.notice(message),
    };
    const storePath = scratchFolder ? join(scratchFolder, "scratch.duckdb") : resolve(root, config.store.path);
    this.store = new SharedStore(storePath, storeOptions, () => scratchFolder ?? this.createFolders());
  }

  static async open(options: WorkspaceOptions = {}): Promise<Workspace> {
    const folder = resolve(options.root ?? ".");
    const root = existsSync(folder) ? realpathSync(folder) : folder;
    // PayloadSummary first, so that an edit between the two reads makes the compiled copy stale rather than wrong.
    const digest = options.config?.privacy ? null : configDigest(root);
    const workspace = new Workspace(root, await loadConfig(CONFIG_SETTINGS, root, options.config), options, digest);
    workspace.sharePrivacy();
    return workspace;
  }

  /** Runs `work` with the same settings on an empty store that is deleted afterwards. Nothing is written in `root`. */
  async withScratch<T>(work: (scratch: Workspace) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(join(tmpdir(), "agentprof-check-"));
    const scratch = new Workspace(this.root, this.config, this.options, null, folder);
    try {
      return await work(scratch);
    } finally {
      await scratch.close().finally(() => rmSync(folder, { recursive: true, force: true }));
    }
  }

  /** Whether a config file or the program has a say in the privacy settings, rather than the defaults alone. */
  get hasOwnPrivacy(): boolean {
    return this.configDigest !== null || this.options.config?.privacy !== undefined || this.scratchFolder !== undefined;
  }

  /** Each message is given once. */
  notice(message: string): void {
    if (this.noticed.has(message)) return;
    this.noticed.add(message);
    (this.options.onNotice ?? warnOnce)(message);
  }

  /** Only for a call that has the store to itself. */
  pool(): Promise<Pool> {
    this.openPool ??= import("../../workers/pool.js").then(({ Pool }) => new Pool(this.workers));
    return this.openPool;
  }

  policySettings(keepBodies = false): PolicySettings {
    return readPolicySettings(this.config.privacy, this, keepBodies);
  }

  async ensureHashKey(store: Store): Promise<Buffer> {
    return checkHashKey(this.keyPlace, await store.keyCheck()) ?? createHashKey(this.keyPlace);
  }

  private createFolders(): void {
    createDataFolder(this.root);
    this.sharePrivacy();
  }

  private sharePrivacy(): void {
    if (this.configDigest !== null) compilePrivacy(this.root, this.configDigest, this.config.privacy);
  }

  /** Waits for the calls under way, then stops the workers and lets go of the store. A later call opens them again. */
  close(): Promise<void> {
    return this.store.release(async () => {
      const pool = this.openPool;
      this.openPool = undefined;
      await (await pool)?.close();
    });
  }
}

/** Opens a workspace, runs `work` and closes it. */
export async function withWorkspace<T>(
  options: WorkspaceOptions,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const workspace = await Workspace.open(options);
  try {
    return await work(workspace);
  } finally {
    await workspace.close();
  }
}
