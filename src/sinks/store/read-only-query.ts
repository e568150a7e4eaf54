import { rmSync } from "node:fs";
import type { DuckDBConnection, DuckDBDataChunk, DuckDBPreparedStatement, DuckDBValue } from "@duckdb/node-api";
import { AgentProfError, errorMessage } from "../../model/errors.js";
import type { DatabaseOptions } from "./database.js";
import { api } from "./duckdb.js";
import { TextColumn } from "./text-column.js";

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
 * Runs a user's query in an instance of its own, since the locks set here cannot be undone. No instance in this
 * process may have the file open for writing. The rows can be read until `consume` ends.
 */
export async function queryReadOnly<T>(
  path: string,
  sql: string,
  { memoryMegabytes, threads }: Omit<DatabaseOptions, "spillFolder">,
  consume: (result: QueryResult) => Promise<T>,
): Promise<T> {
  const spillFolder = `${path}.tmp-query-${process.pid}`;
  const instance = await api.DuckDBInstance.create(path, {
    access_mode: "READ_ONLY",
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: `${memoryMegabytes}MB`,
    threads: String(threads),
    temp_directory: spillFolder,
  });
  const connection = await instance.connect();
  try {
    await connection.run("SET TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true");
    const result = await (await prepareSelect(connection, sql)).stream().catch(queryFailed);
    const columns = result.deduplicatedColumnNames().map((name, index): QueryColumn => {
      const type = result.columnType(index).toString();
      return { name, type, numeric: NUMERIC.test(type) };
    });
    async function* batches(): AsyncGenerator<Cell[][]> {
      for (;;) {
        const chunk = await result.fetchChunk().catch(queryFailed);
        if (!chunk?.rowCount) return;
        const readers = columns.map((_, index) => columnReader(chunk, index));
        const rows = Array.from({ length: chunk.rowCount }, (_, row) => readers.map((read) => read(row)));
        // Frees the text now, rather than when the garbage collector gets to it.
        chunk.reset();
        yield rows;
      }
    }
    return await consume({ columns, batches: batches() });
  } finally {
    connection.closeSync();
    instance.closeSync();
    rmSync(spillFolder, { recursive: true, force: true });
  }
}

/** DESCRIBE, SHOW and SUMMARIZE count as SELECT. EXPLAIN is left out, because EXPLAIN ANALYZE runs any statement. */
async function prepareSelect(connection: DuckDBConnection, sql: string): Promise<DuckDBPreparedStatement> {
  const statements = /[^\s;]/.test(sql) ? await connection.extractStatements(sql).catch(queryFailed) : null;
  const statement = statements?.count === 1 ? await statements.prepare(0).catch(queryFailed) : null;
  if (statement?.statementType === api.StatementType.SELECT) return statement;
  throw new AgentProfError("usage", "The store is read-only here: give one SELECT, DESCRIBE, SHOW or SUMMARIZE.");
}

function queryFailed(error: unknown): never {
  const message = errorMessage(error).replace(/^Failed to [\w ]+: /, "");
  if (message.startsWith("Out of Memory")) throw error;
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
