import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AgentProfError, errorMessage } from "../../model/errors.js";
import { Database, type DatabaseOptions } from "./database.js";
import { createSchemaSql, STORE_FORMAT } from "./schema.js";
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

export function storeExists(path: string): boolean {
  return Boolean(statSync(path, { throwIfNoEntry: false })?.size);
}

/** The DuckDB file of a workspace. Only the main thread opens it. */
export class Store {
  private constructor(
    readonly db: Database,
    readonly path: string,
    readonly access: Access,
  ) {}

  /** Opens for writing when the store does not exist yet. `anyFormat` is for a caller that will only reset it. */
  static async open(
    path: string,
    wanted: Access,
    options: Omit<DatabaseOptions, "spillFolder"> & { anyFormat?: boolean },
  ): Promise<Store> {
    if (openHere.has(path)) throw busy(path);
    openHere.add(path);
    let db: Database | undefined;
    try {
      db = await Database.inMemory({ ...options, spillFolder: `${path}.tmp-${process.pid}` });
      const format = storeExists(path) ? await inspect(db, path) : null;
      if (format !== null && format > STORE_FORMAT && !options.anyFormat) {
        throw new AgentProfError("store", `${path} was written by a newer agentprof. Upgrade to open it.`);
      }
      const store = new Store(db, path, format === null ? "write" : wanted);
      if (store.access === "write") await store.attachForWriting(format === null);
      return store;
    } catch (error) {
      db?.close();
      openHere.delete(path);
      throw /Could not set lock|already open in|used by another process/i.test(errorMessage(error))
        ? busy(path)
        : error;
    }
  }

  /** A folder for protected working files. What a killed command leaves there goes at the next write. */
  get scratchFolder(): string {
    return `${this.path}.tmp-scratch`;
  }

  private async attachForWriting(isNew: boolean): Promise<void> {
    await this.db.run("USE memory; DETACH DATABASE IF EXISTS store");
    mkdirSync(dirname(this.path), { recursive: true });
    if (statSync(this.path, { throwIfNoEntry: false })?.size === 0) rmSync(this.path);
    await this.db.run(`ATTACH ${literal(this.path)} AS store (${WRITE_OPTIONS}); USE store`);
    if (isNew) await this.db.transaction(() => this.db.run(createSchemaSql()));
    const prefix = `${basename(this.path)}.tmp-`;
    for (const name of readdirSync(dirname(this.path))) {
      if (name.startsWith(prefix)) rmSync(join(dirname(this.path), name), { recursive: true, force: true });
    }
  }

  async getState<T>(key: string): Promise<T | undefined> {
    const [row] = await this.db.all<{ value: string }>("SELECT value FROM agentprof_state WHERE key = $key", { key });
    return row && (JSON.parse(row.value) as T);
  }

  async setState(key: string, value: unknown): Promise<void> {
    await this.db.run(`
      DELETE FROM agentprof_state WHERE key = ${literal(key)};
      INSERT INTO agentprof_state VALUES (${literal(key)}, ${literal(JSON.stringify(value))})`);
  }

  /** Rewrites the file. Deleted rows otherwise stay in its free blocks, where they can still be read. */
  async compact(): Promise<void> {
    await this.replaceWith("COPY FROM DATABASE store TO fresh");
  }

  async reset(): Promise<void> {
    await this.replaceWith(`USE fresh; ${createSchemaSql()}`);
  }

  private async replaceWith(fill: string): Promise<void> {
    const fresh = `${this.path}.tmp-fresh`;
    await this.db.run(`
      ATTACH ${literal(fresh)} AS fresh (${WRITE_OPTIONS}); ${fill};
      USE memory; CHECKPOINT fresh; DETACH fresh; CHECKPOINT store; DETACH store`);
    renameSync(fresh, this.path);
    await this.attachForWriting(false);
  }

  close(): void {
    openHere.delete(this.path);
    this.db.close();
  }
}

/** Attaches the file read-only, so that one we did not write stays as it is. Null for a database with no tables. */
async function inspect(db: Database, path: string): Promise<number | null> {
  try {
    await db.run(`ATTACH ${literal(path)} AS store (TYPE duckdb, READ_ONLY); USE store`);
  } catch (error) {
    throw /not a valid DuckDB|version number|sqlite|Could not read enough/i.test(errorMessage(error))
      ? foreign(path)
      : error;
  }
  try {
    return Number((await db.one<{ value: string }>("SELECT value FROM agentprof_state WHERE key = 'format'")).value);
  } catch {
    const tables = await db.all("FROM duckdb_tables() WHERE database_name = 'store' LIMIT 1");
    if (tables.length > 0) throw foreign(path);
    return null;
  }
}
