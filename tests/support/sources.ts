import { runSql, sqlString } from "../../bench/duckdb.js";
import { inputFile, Project } from "./project.js";

/** The spans as the analyzers saw them, parents first within a trace. */
export function spansOf(project) {
  return project.sql(`
    SELECT span.trace_id, span.span_id, span.parent_id, span.kind, span.name, raw.status, raw.status_message, raw.source,
      span.input_tokens, span.cache_read_tokens, span.cache_write_tokens, span.output_tokens, span.reasoning_tokens,
      span.total_tokens, span.cost_usd::DOUBLE AS cost, span.model, epoch_us(span.start_time) AS start,
      raw.input_hash, raw.output_hash, raw.input_preview, raw.output_preview, raw.cache_write_1h_tokens
    FROM normalized_spans span JOIN raw_spans raw USING (trace_id, span_id)
    ORDER BY span.trace_id, span.start_time, span.kind, span.span_id`);
}

/** Ingests and analyzes records, text or bytes, or the paths in `options.paths`. */
export async function read(content, { paths = undefined, config = undefined, ...options } = {}) {
  const project = new Project(config);
  await project.analyze(paths ?? inputFile(content), options);
  const spans = await spansOf(project);
  return { project, spans, tokens: spans.reduce((sum, span) => sum + (span.total_tokens ?? 0), 0) };
}

export function csv(rows, cell = (value) => JSON.stringify(value)) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const text = (value) =>
    value === null || value === undefined ? "" : typeof value === "object" ? cell(value) : String(value);
  return [columns, ...rows.map((row) => columns.map((column) => text(row[column])))]
    .map((cells) => `${cells.map((value) => `"${value.replaceAll('"', '""')}"`).join(",")}\n`)
    .join("");
}

export async function parquet(rows) {
  const path = inputFile(rows);
  await runSql(":memory:", `COPY (FROM read_json(${sqlString(path)})) TO ${sqlString(`${path}.parquet`)}`);
  return `${path}.parquet`;
}

/** A zstd frame of raw blocks, which needs no compressor. */
export function zstd(content) {
  const bytes = Buffer.from(content);
  const blocks = [];
  for (let at = 0; at < bytes.length; at += 1000) {
    const block = bytes.subarray(at, at + 1000);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(at + 1000 >= bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38]), ...blocks]);
}

export const at = (seconds) => new Date(Date.UTC(2026, 10, 2, 9, 0, seconds)).toISOString();

export const buckets = (span) => [
  span.input_tokens,
  span.cache_read_tokens,
  span.cache_write_tokens,
  span.output_tokens,
  span.reasoning_tokens,
];
