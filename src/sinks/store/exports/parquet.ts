import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Connection } from "../duckdb/connection.js";
import { literal } from "../sql.js";

/** Small batches bound memory however many days there are, and halve the time that DuckDB's defaults take. */
const ROW_GROUP_ROWS = 16_384;
const MAX_OPEN_FILES = 8;

/**
 * Writes a query to a folder of Parquet files, and returns the number of rows. With `partition`, there is a subfolder
 * such as `day=2026-03-14` for each value of that column.
 */
export async function writeParquet(db: Connection, query: string, folder: string, partition?: string): Promise<number> {
  mkdirSync(folder, { recursive: true });
  await db.run(`
    SET partitioned_write_flush_threshold = ${ROW_GROUP_ROWS}; SET partitioned_write_max_open_files = ${MAX_OPEN_FILES}`);
  const { Count } = await db.one<{ Count: number }>(`
    COPY (${query}) TO ${literal(partition ? folder : join(folder, "data_0.parquet"))}
    (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE ${ROW_GROUP_ROWS}${partition ? `, PARTITION_BY (${partition})` : ""})`);
  await db.run("RESET partitioned_write_flush_threshold; RESET partitioned_write_max_open_files");
  return Count;
}

/** Hidden files are left out: macOS adds a `._` twin to each file in an archive. */
export function parquetFiles(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter(({ name }) => name.endsWith(".parquet") && !name.startsWith("."))
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort();
}

export function sizeOfFiles(paths: readonly string[]): number {
  return paths.reduce((sum, path) => sum + statSync(path).size, 0);
}
