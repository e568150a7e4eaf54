import { LINE_FEED, ownCopy } from "../../model/bytes.js";
import { InputFault } from "../../model/errors.js";
import { MAX_RECORD_BYTES, TOO_LARGE } from "../../model/limits.js";
import { getOrAdd } from "../../model/memo.js";
import type { Connection } from "../../sinks/store/duckdb/connection.js";
import { pathList } from "../../sinks/store/sql.js";
import type { Chunk } from "./chunk.js";
import { takeBuffer } from "./spare-buffers.js";

// DuckDB's own message can quote a cell.
const UNREADABLE = "the Parquet file is truncated or corrupt";

/** Groups files with the same columns. One query reads a group, because a query costs more than a small file. */
export async function groupBySchema(database: Connection, paths: readonly string[]): Promise<string[][]> {
  try {
    const files = await database.all<{ path: string; columns: string }>(`
      SELECT file_name AS path, list((name, type, converted_type, logical_type) ORDER BY column_id)::VARCHAR AS columns
      FROM parquet_schema(${pathList(paths)}) GROUP BY file_name ORDER BY file_name`);
    const groups = new Map<string, string[]>();
    for (const { path, columns } of files) getOrAdd(groups, columns, () => []).push(path);
    return [...groups.values()];
  } catch {
    return paths.map((path) => [path]);
  }
}

/** Has DuckDB write each row as a line of JSON. In these chunks `line` is the row's number. */
export async function* cutParquet(
  database: Connection,
  paths: readonly string[],
  chunkBytes: number,
): AsyncGenerator<{ file: number; chunk: Chunk }> {
  const query = `
    SELECT file_index::INTEGER, to_json(rows)::VARCHAR
    FROM read_parquet(${pathList(paths)}, binary_as_string = true, hive_partitioning = false) AS rows`;
  let file = 0;
  let line = 1;
  let rows = 0;
  let bytes: Buffer = Buffer.alloc(0);
  let size = 0;

  const cut = (): { file: number; chunk: Chunk } => {
    const filled = bytes.subarray(0, size);
    // The chunks of small files go to a worker together, so none may hold on to a large, empty buffer.
    const isMostlyFull = 2 * size > bytes.length;
    const chunk: Chunk = { line, offset: 0, bytes: isMostlyFull ? filled : ownCopy(filled), layout: { type: "lines" } };
    if (isMostlyFull) bytes = Buffer.alloc(0);
    line += rows;
    rows = size = 0;
    return { file, chunk };
  };

  try {
    for await (const batch of database.streamText(query)) {
      for (const { number: index, bytes: row } of batch) {
        if (size > 0 && (size + row.length >= chunkBytes || index !== file)) yield cut();
        if (index !== file) [file, line] = [index, 1];
        if (row.length > MAX_RECORD_BYTES) throw new InputFault(TOO_LARGE, { line, offset: 0 });
        if (size + row.length >= bytes.length) bytes = takeBuffer(Math.max(chunkBytes, row.length + 1));
        bytes.set(row, size);
        size += row.length;
        bytes[size++] = LINE_FEED;
        rows++;
      }
    }
    if (size > 0) yield cut();
  } catch (error) {
    throw error instanceof InputFault ? error : new InputFault(UNREADABLE, { line, offset: 0 });
  }
}
