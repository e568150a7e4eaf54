import { rmSync } from "node:fs";
import type {
  DuckDBConnection,
  DuckDBDataChunk,
  DuckDBInstance,
  DuckDBPreparedStatement,
  DuckDBValue,
} from "@duckdb/node-api";
import { isCausedBy } from "../../../model/error-causes.js";
import { AgentProfError, errorMessage } from "../../../model/errors.js";
import { scratchPrefix } from "../scratch.js";
import client from "./client.cjs";
import type { EngineLimits } from "./engine.js";
import { instanceSettings } from "./engine.js";
import { interruptOn } from "./interrupt.js";
import { TextColumn } from "./text-column.js";

const { api } = client;

/** Decimals, and integers too large for a number, are strings, so that every digit is kept. Times are ISO 8601. */
export type Cell = string | number | boolean | null | Cell[] | { [key: string]: Cell };

export interface QueryColumn {
  name: string;
  type: string;
  numeric: boolean;
}

export interface QueryResult {
  columns: QueryColumn[];
  batches: AsyncIterable<Cell[][]>;
}

const NUMERIC = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/;

/**
 * Runs users' own SQL, in an instance apart, since the locks set here cannot be undone. No instance in this process may
 * have the file open for writing. Closing this one releases the whole process's lock on the file.
 */
export class UserQueries {
  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly spillFolder: string,
  ) {}

  static async open(path: string, limits: EngineLimits): Promise<UserQueries> {
    const spillFolder = `${scratchPrefix(path)}query-${process.pid}`;
    const instance = await api.DuckDBInstance.create(path, {
      ...instanceSettings(limits, spillFolder),
      access_mode: "READ_ONLY",
    });
    const connection = await instance.connect();
    await connection.run(
      "SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true",
    );
    connection.closeSync();
    return new UserQueries(instance, spillFolder);
  }

  /** The rows can be read until `consume` ends. */
  async run<T>(sql: string, consume: (result: QueryResult) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const connection = await this.instance.connect();
    const stopWatching = interruptOn(signal, connection);
    try {
      signal?.throwIfAborted();
      return await consume(await startQuery(connection, sql, signal));
    } finally {
      stopWatching();
      connection.closeSync();
    }
  }

  close(): void {
    this.instance.closeSync();
    rmSync(this.spillFolder, { recursive: true, force: true });
  }
}

async function startQuery(connection: DuckDBConnection, sql: string, signal?: AbortSignal): Promise<QueryResult> {
  const result = await (await prepareSelect(connection, sql)).stream().catch(queryFailed);
  const columns = result.deduplicatedColumnNames().map((name, index): QueryColumn => {
    const type = result.columnType(index).toString();
    return { name, type, numeric: NUMERIC.test(type) };
  });
  async function* batches(): AsyncGenerator<Cell[][]> {
    for (;;) {
      const chunk = await result.fetchChunk().catch(queryFailed);
      signal?.throwIfAborted();
      if (!chunk?.rowCount) return;
      const readers = columns.map((_, index) => columnReader(chunk, index));
      const rows = Array.from({ length: chunk.rowCount }, (_, row) => readers.map((read) => read(row)));
      // Frees the text now, rather than when the garbage collector gets to it.
      chunk.reset();
      yield rows;
    }
  }
  return { columns, batches: batches() };
}

/** DESCRIBE, SHOW and SUMMARIZE count as SELECT. EXPLAIN is left out, because EXPLAIN ANALYZE runs any statement. */
async function prepareSelect(connection: DuckDBConnection, sql: string): Promise<DuckDBPreparedStatement> {
  const statements = /[^\s;]/.test(sql) ? await connection.extractStatements(sql).catch(queryFailed) : null;
  const statement = statements?.count === 1 ? await statements.prepare(0).catch(queryFailed) : null;
  if (statement?.statementType === api.StatementType.SELECT) return statement;
  throw new AgentProfError("usage", "The store is read-only here: give one SELECT, DESCRIBE, SHOW or SUMMARIZE.");
}

function queryFailed(error: unknown): never {
  if (isCausedBy(error, "out_of_memory")) throw error;
  const message = errorMessage(error).replace(/^Failed to [\w ]+: /, "");
  throw new AgentProfError("usage", message, { cause: error });
}

function columnReader(chunk: DuckDBDataChunk, index: number): (row: number) => Cell {
  const vector = chunk.getColumnVector(index);
  if (!(vector instanceof api.DuckDBVarCharVector)) return (row) => toCell(vector.getItem(row));
  const column = new TextColumn(chunk, index);
  return (row) => column.text(row);
}

function toCell(value: DuckDBValue): Cell {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof api.DuckDBTimestampValue || value instanceof api.DuckDBTimestampTZValue) {
    const time = new api.DuckDBTimestampValue(value.micros);
    return time.isFinite ? `${time.toString().replace(" ", "T")}Z` : time.toString();
  }
  if (value instanceof api.DuckDBListValue || value instanceof api.DuckDBArrayValue) return value.items.map(toCell);
  if (value instanceof api.DuckDBStructValue)
    return Object.fromEntries(Object.entries(value.entries).map(([key, item]) => [key, toCell(item)]));
  if (value instanceof api.DuckDBMapValue)
    return Object.fromEntries(value.entries.map((entry) => [String(entry.key), toCell(entry.value)]));
  return value.toString();
}
