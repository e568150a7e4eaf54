import { renameSync } from "node:fs";
import type { Access } from "./attach.js";
import { attach, attachForWriting, DETACH, removeLogFolder, WRITE_OPTIONS } from "./attach.js";
import type { Connection } from "./duckdb/connection.js";
import type { EngineLimits } from "./duckdb/engine.js";
import { Engine } from "./duckdb/engine.js";
import { UserQueries } from "./duckdb/user-queries.js";
import type { WaitOptions } from "./lock-wait.js";
import { StoreTaken, whenUnlocked } from "./lock-wait.js";
import { scratchPrefix } from "./scratch.js";
import { literal } from "./sql.js";

// DuckDB locks a file against other processes only. Two instances in this one would corrupt it.
const openHere = new Set<string>();

export interface OpenOptions extends EngineLimits, WaitOptions {
  /** Leave the file in whatever format it has, for a caller that will only reset it or see that it opens. */
  anyFormat?: boolean;
}

/** The DuckDB file of a workspace, open for reading or for writing. Only the main thread opens it. */
export class StoreFile {
  private userQueries: Promise<UserQueries> | undefined;

  private constructor(
    private readonly engine: Engine,
    private readonly options: OpenOptions,
    readonly path: string,
    readonly access: Access,
    readonly format: number,
  ) {}

  /** Waits for its turn. Creates the store if there is none, and migrates an older one. */
  static async open(path: string, access: Access, options: OpenOptions): Promise<StoreFile> {
    return whenUnlocked(path, options, async () => {
      if (openHere.has(path)) throw new StoreTaken();
      openHere.add(path);
      let engine: Engine | undefined;
      try {
        engine = await Engine.start(options, `${scratchPrefix(path)}${process.pid}`);
        const connection = await engine.connect();
        const format = await attach(connection, path, access, options.anyFormat).finally(() => connection.close());
        return new StoreFile(engine, options, path, access, format);
      } catch (error) {
        engine?.close();
        openHere.delete(path);
        throw error;
      }
    });
  }

  async connect(signal?: AbortSignal): Promise<Connection> {
    const connection = await this.engine.connect(signal);
    try {
      await connection.run("USE store");
    } catch (error) {
      await connection.close();
      throw error;
    }
    return connection;
  }

  /** Only while the file is open for reading. */
  openUserQueries(): Promise<UserQueries> {
    this.userQueries ??= UserQueries.open(this.path, this.options);
    return this.userQueries;
  }

  /**
   * Swaps the file for one that `fill` writes in the database `fresh`. No other connection may be open. Another process
   * may get its turn before this returns.
   */
  async replaceWith(connection: Connection, fill: string): Promise<void> {
    const { path } = this;
    const fresh = `${path}.tmp-fresh`;
    await connection.run(
      `ATTACH ${literal(fresh)} AS fresh (${WRITE_OPTIONS}); ${fill}; USE memory; CHECKPOINT fresh; CHECKPOINT store`,
    );
    // Both files stay locked across the swap, or a waiting command could write to the old one. Windows cannot rename an
    // open file, and so cannot lose a write that way either.
    const detachBoth = `${DETACH}; DETACH DATABASE IF EXISTS fresh`;
    if (process.platform === "win32") await connection.run(detachBoth);
    renameSync(fresh, path);
    await connection.run(detachBoth);
    await whenUnlocked(path, { ...this.options, signal: connection.signal }, () => attachForWriting(connection, path));
  }

  async close(): Promise<void> {
    const userQueries = await this.userQueries?.catch(() => undefined);
    if (this.access === "write" && this.path.includes("?")) await this.tidyLog().catch(() => {});
    openHere.delete(this.path);
    userQueries?.close();
    this.engine.close();
  }

  private async tidyLog(): Promise<void> {
    const connection = await this.connect();
    await connection.run("CHECKPOINT store").finally(() => connection.close());
    removeLogFolder(this.path);
  }
}
