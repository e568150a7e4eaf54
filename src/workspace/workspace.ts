import { existsSync, realpathSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { AgentProfError } from "../model/errors.js";
import type { Access, Store } from "../sinks/store/store.js";
import type { Pool } from "../workers/pool.js";
import { compilePrivacy, configDigest } from "./compiled-privacy.js";
import { type Config, loadConfig, type Overrides } from "./config.js";
import { createDataFolder, dataPaths } from "./data-folder.js";
import { shareResources } from "./resources.js";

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
  config?: Overrides;
  env?: NodeJS.ProcessEnv;
  logger?: Logger;
}

/** A project folder: its config, store and worker pool. The last two open on first use. Run one operation at a time. */
export class Workspace {
  readonly workers: number;
  readonly memory: number;
  readonly databaseOptions: { memoryMegabytes: number; threads: number };
  readonly env: NodeJS.ProcessEnv;
  readonly logger: Logger;
  readonly dataFolder: string;
  readonly storePath: string;
  readonly keyPath: string;
  readonly reportsFolder: string;
  private openStore: Store | undefined;
  private openPool: Pool | undefined;

  private constructor(
    readonly root: string,
    readonly config: Config,
    options: WorkspaceOptions,
    /** Of the config file. Null if there is none, or if the privacy settings are not the file's alone. */
    private readonly configDigest: string | null,
  ) {
    const resources = shareResources(options);
    this.workers = resources.workers;
    this.memory = resources.memory;
    this.databaseOptions = {
      memoryMegabytes: resources.databaseMemory,
      threads: Math.min(this.workers, availableParallelism()),
    };
    this.env = options.env ?? process.env;
    this.logger = options.logger ?? { debug() {} };
    this.dataFolder = dataPaths(root).folder;
    this.storePath = resolve(root, config.store.path);
    this.keyPath = dataPaths(root).key;
    this.reportsFolder = join(this.dataFolder, "reports");
  }

  static async open(options: WorkspaceOptions = {}): Promise<Workspace> {
    const folder = resolve(options.root ?? ".");
    const root = existsSync(folder) ? realpathSync(folder) : folder;
    // Taken first, so that an edit between the two reads makes the compiled copy stale rather than wrong.
    const digest = options.config?.privacy ? null : configDigest(root);
    const workspace = new Workspace(root, await loadConfig(root, options.config), options, digest);
    workspace.sharePrivacy();
    return workspace;
  }

  /** Reading does not create a store, and shares an existing one with other readers. */
  async store(access: Access, { anyFormat = false, create = false } = {}): Promise<Store> {
    if (this.openStore && (access === "read" || this.openStore.access === "write")) return this.openStore;
    const { Store, storeExists } = await import("../sinks/store/store.js");
    if (!create && !storeExists(this.storePath)) {
      throw new AgentProfError(
        "not_found",
        "There is no store in this folder. Run `agentprof profile PATH` or `agentprof init` first.",
      );
    }
    this.closeStore();
    if (access === "write") this.createFolders();
    this.openStore = await Store.open(this.storePath, access, { ...this.databaseOptions, anyFormat });
    return this.openStore;
  }

  async pool(): Promise<Pool> {
    this.openPool ??= new (await import("../workers/pool.js")).Pool(this.workers);
    return this.openPool;
  }

  private createFolders(): void {
    createDataFolder(this.root);
    this.sharePrivacy();
  }

  private sharePrivacy(): void {
    if (this.configDigest !== null) compilePrivacy(this.root, this.configDigest, this.config.privacy);
  }

  /** Lets other processes write to the store. It opens again on next use. */
  closeStore(): void {
    const store = this.openStore;
    this.openStore = undefined;
    store?.close();
  }

  async close(): Promise<void> {
    const stopping = this.openPool?.close();
    this.openPool = undefined;
    this.closeStore();
    await stopping;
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
