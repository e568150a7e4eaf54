// Writes records, given as one JSON text each, in the containers that Langfuse exports.
import { createWriteStream, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { runSql, sqlString } from "./duckdb.js";

type Lines = Iterable<string>;

/** Each record field, with its column and type in a blob-storage Parquet export. */
const COLUMNS: Record<string, [name: string, type: string]> = {
  id: ["id", "VARCHAR"],
  traceId: ["trace_id", "VARCHAR"],
  parentObservationId: ["parent_observation_id", "VARCHAR"],
  type: ["type", "VARCHAR"],
  name: ["name", "VARCHAR"],
  startTime: ["start_time", "TIMESTAMPTZ"],
  endTime: ["end_time", "TIMESTAMPTZ"],
  level: ["level", "VARCHAR"],
  statusMessage: ["status_message", "VARCHAR"],
  model: ["provided_model_name", "VARCHAR"],
  input: ["input", "VARCHAR"],
  output: ["output", "VARCHAR"],
  metadata: ["metadata", "MAP(VARCHAR, VARCHAR)"],
  usageDetails: ["usage_details", "MAP(VARCHAR, UBIGINT)"],
  costDetails: ["cost_details", "MAP(VARCHAR, DECIMAL(18, 12))"],
  totalCost: ["total_cost", "DECIMAL(18, 12)"],
  userId: ["user_id", "VARCHAR"],
  environment: ["environment", "VARCHAR"],
};

/** Large enough that stream overhead does not show, small enough to keep memory flat. */
const WRITE_CHARACTERS = 1 << 20;

function* asJsonLines(lines: Lines): Generator<string> {
  for (const line of lines) yield `${line}\n`;
}

function* asJsonArray(lines: Lines): Generator<string> {
  let separator = "";
  yield "[";
  for (const line of lines) {
    yield separator + line;
    separator = ",";
  }
  yield "]";
}

function csvCell(value: unknown): string {
  if (value === null || value === undefined) return "";
  return `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
}

function* asCsv(lines: Lines): Generator<string> {
  const fields = Object.keys(COLUMNS);
  yield `${fields.join(",")}\n`;
  for (const line of lines) {
    const record: Record<string, unknown> = JSON.parse(line);
    yield `${fields.map((field) => csvCell(record[field])).join(",")}\n`;
  }
}

const TEXT_ENCODERS: Record<string, (lines: Lines) => Iterable<string>> = {
  ".jsonl": asJsonLines,
  ".json": asJsonArray,
  ".csv": asCsv,
};

function* batched(pieces: Iterable<string>): Generator<Buffer> {
  let pending = "";
  for (const piece of pieces) {
    pending += piece;
    if (pending.length < WRITE_CHARACTERS) continue;
    yield Buffer.from(pending);
    pending = "";
  }
  yield Buffer.from(pending);
}

async function writeText(lines: Lines, file: string): Promise<void> {
  const gzipped = file.endsWith(".gz");
  const encode = TEXT_ENCODERS[extname(file.replace(/\.gz$/, ""))];
  if (!encode) throw new Error(`${file} must end in .jsonl, .json or .csv, with or without .gz, or in .parquet`);
  const chunks = batched(encode(lines));
  await (gzipped ? pipeline(chunks, createGzip(), createWriteStream(file)) : pipeline(chunks, createWriteStream(file)));
}

async function writeParquet(lines: Lines, file: string): Promise<void> {
  const staged = `${file}.staged.jsonl`;
  const columns = Object.entries(COLUMNS);
  const types = columns.map(([field, [, type]]) => `"${field}": '${type}'`).join(", ");
  const renamed = columns.map(([field, [name]]) => `"${field}" AS "${name}"`).join(", ");
  try {
    await writeText(lines, staged);
    // One thread and short row groups keep the order of the rows without buffering them.
    await runSql(
      ":memory:",
      "SET threads = 1",
      `COPY (SELECT ${renamed} FROM read_json(${sqlString(staged)}, format = 'newline_delimited', columns = {${types}}))
       TO ${sqlString(file)} (FORMAT parquet, ROW_GROUP_SIZE 4096)`,
    );
  } finally {
    rmSync(staged, { force: true });
  }
}

/** The container is chosen by the file's extension. */
export function writeContainer(lines: Lines, file: string): Promise<void> {
  return file.endsWith(".parquet") ? writeParquet(lines, file) : writeText(lines, file);
}

/** Cuts the records into `count` JSONL files of about equal size. Traces straddle files, as in scheduled exports. */
export function writeFolder(lines: Lines, folder: string, count: number, totalBytes: number): void {
  mkdirSync(folder, { recursive: true });
  const remaining = asJsonLines(lines);
  let writtenBytes = 0;
  for (let part = 1; part <= count; part++) {
    const limit = part === count ? Number.POSITIVE_INFINITY : (totalBytes * part) / count;
    let text = "";
    do {
      const { value: line, done } = remaining.next();
      if (done) break;
      text += line;
      writtenBytes += Buffer.byteLength(line);
    } while (writtenBytes < limit);
    writeFileSync(join(folder, `${String(part).padStart(String(count).length, "0")}.jsonl`), text);
  }
}
