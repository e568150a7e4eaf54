import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { storeExists } from "../../config/paths.js";
import { isCausedBy } from "../../model/error-causes.js";
import { AgentProfError } from "../../model/errors.js";
import type { Database } from "./database.js";
import type { Connection } from "./duckdb/connection.js";
import type { EngineLimits } from "./duckdb/engine.js";
import { Engine } from "./duckdb/engine.js";
import { UserQueries } from "./duckdb/user-queries.js";
import { createSchemaSql, migrationSql, STORE_FORMAT } from "./schema.js";
import { literal } from "./sql.js";

export type Access = "read" | "write";

/**
 * Small row groups are compressed while an import runs instead of in a long checkpoint after it, and small blocks
 * leave less room unused in each of their columns. The storage version keeps the file open to DuckDB 1.4 clients,
 * such as Python's.
 */
const WRITE_OPTIONS = "TYPE duckdb, STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE 32768, BLOCK_SIZE 65536";

// DuckDB locks a file against other processes only. Two instances in this one would corrupt it.
const openHere = new Set<string>();

function busy(path: string): AgentProfError {
  return new AgentProfError(
    "store_busy",
    `The store is busy: another program has ${path} open. Try again when it ends.`,
  );
}

function foreign(path: string): AgentProfError {
  return new AgentProfError(
    "store",
    `${path} is not a store that this agentprof wrote, so it was left untouched. ` +
      "Move it away or set store.path in agentprof.yml, then ingest your exports again. An Agent Replay database is read with `agentprof import FILE`.",
  );
}

export interface OpenOptions extends EngineLimits {
  /** Leave the file in whatever format it has, for a caller that will only reset it or see that it opens. */
  anyFormat?: boolean;
}

/** The DuckDB file of a workspace, open for reading or for writing. Only the main thread opens it. */
export class StoreFile {
  private userQueries: Promise<UserQueries> | undefined;

  private constructor(
    private readonly engine: Engine,
    private readonly limits: EngineLimits,
    readonly path: string,
    readonly access: Access,
    readonly format: number,
  ) {}

  /** Creates the store if there is none, and migrates an older one. */
  static async open(path: string, access: Access, options: OpenOptions): Promise<StoreFile> {
    if (openHere.has(path)) throw busy(path);
    openHere.add(path);
    let engine: Engine | undefined;
    try {
      engine = await Engine.start(options, `${path}.tmp-${process.pid}`);
      const connection = await engine.connect();
      const format = await attach(connection, path, access, options.anyFormat).finally(() => connection.close());
      return new StoreFile(engine, options, path, access, format);
    } catch (error) {
      engine?.close();
      openHere.delete(path);
      throw isCausedBy(error, "file_locked") ? busy(path) : error;
    }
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
    this.userQueries ??= UserQueries.open(this.path, this.limits);
    return this.userQueries;
  }

  /** Swaps the file for one that `fill` writes in the database `fresh`. No other connection may be open. */
  async replaceWith(connection: Connection, fill: string): Promise<void> {
    const fresh = `${this.path}.tmp-fresh`;
    await connection.run(`
      ATTACH ${literal(fresh)} AS fresh (${WRITE_OPTIONS}); ${fill};
      USE memory; CHECKPOINT fresh; DETACH fresh; CHECKPOINT store; DETACH store`);
    renameSync(fresh, this.path);
    await attachForWriting(connection, this.path);
  }

  async close(): Promise<void> {
    const userQueries = await this.userQueries?.catch(() => undefined);
    openHere.delete(this.path);
    userQueries?.close();
    this.engine.close();
  }
}

/** Returns the format that the file then has. */
async function attach(connection: Connection, path: string, access: Access, anyFormat = false): Promise<number> {
  const found = storeExists(path) ? await inspect(connection, path) : null;
  if (found !== null && found > STORE_FORMAT && !anyFormat) throw tooNew(path);
  const isReady = found === STORE_FORMAT || (found !== null && anyFormat);
  if (isReady && access === "read") return found;

  await attachForWriting(connection, path);
  if (isReady) return found;
  // Another process may have done this between the two attachments.
  const format = await readFormat(connection, path);
  if (format !== STORE_FORMAT)
    await connection.transaction(() => connection.run(format === null ? createSchemaSql() : migrationSql()));
  if (access === "read") await inspect(connection, path);
  return STORE_FORMAT;
}

export function tooNew(path: string): AgentProfError {
  return new AgentProfError("store", `${path} was written by a newer agentprof. Upgrade to open it.`);
}

const DETACH = "USE memory; DETACH DATABASE IF EXISTS store";

async function attachForWriting(connection: Connection, path: string): Promise<void> {
  await connection.run(DETACH);
  mkdirSync(dirname(path), { recursive: true });
  if (statSync(path, { throwIfNoEntry: false })?.size === 0) rmSync(path);
  await connection.run(`ATTACH ${literal(path)} AS store (${WRITE_OPTIONS}); USE store`);
  // With the write lock held, any working files are those of a command that was killed.
  const prefix = `${basename(path)}.tmp-`;
  for (const name of readdirSync(dirname(path))) {
    if (name.startsWith(prefix)) rmSync(join(dirname(path), name), { recursive: true, force: true });
  }
}

/** Attaches the file read-only, so that one we did not write stays as it is. */
async function inspect(connection: Connection, path: string): Promise<number | null> {
  try {
    await connection.run(`${DETACH}; ATTACH ${literal(path)} AS store (TYPE duckdb, READ_ONLY); USE store`);
  } catch (error) {
    throw !isCausedBy(error, "file_locked") && isCausedBy(error, "not_duckdb") ? foreign(path) : error;
  }
  return readFormat(connection, path);
}

/** Null for a database with no tables. */
async function readFormat(db: Database, path: string): Promise<number | null> {
  try {
    return Number((await db.one<{ value: string }>("SELECT value FROM agentprof_state WHERE key = 'format'")).value);
  } catch {
    const tables = await db.all("FROM duckdb_tables() WHERE database_name = 'store' LIMIT 1");
    if (tables.length > 0) throw foreign(path);
    return null;
  }
}
