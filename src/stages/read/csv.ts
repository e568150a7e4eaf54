import { CsvError, parse } from "csv-parse/sync";
import { InputFault, UnknownShape } from "../../model/errors.js";
import { CARRIAGE_RETURN, LINE_FEED, QUOTE } from "./bytes.js";
import type { Chunk, Dialect, Layout } from "./chunk.js";
import type { RecordVisitor } from "./records.js";
import type { Window } from "./window.js";

type CsvLayout = Extract<Layout, { type: "csv" }>;

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_SEARCH_BYTES = 262_144;
const HEADER_SEARCH_LINES = 30;
const COLUMN_NAME = /^[a-z_][\w. ]{0,40}$/i;

const CAUSES: Partial<Record<string, string>> = {
  CSV_QUOTE_NOT_CLOSED: "a quote is never closed; the file may be truncated",
  CSV_INVALID_CLOSING_QUOTE: "a quote inside a quoted cell is not doubled, or an earlier quote is not closed",
  INVALID_OPENING_QUOTE: "a cell holds a quote but is not quoted",
};

function parseRows(bytes: Buffer, delimiter: string): string[][] {
  return parse(bytes, { delimiter, record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true });
}

/** The offset just past the row at `start`, or -1 if it runs past the bytes. */
function rowEnd(bytes: Buffer, start: number): number {
  let quoted = false;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte > QUOTE) continue;
    if (byte === QUOTE) quoted = !quoted;
    else if (!quoted && (byte === LINE_FEED || byte === CARRIAGE_RETURN)) return at + 1;
  }
  return -1;
}

/** Skips any title lines and the header. */
async function readHeader(window: Window, dialect: Dialect): Promise<CsvLayout> {
  await window.fill(HEADER_SEARCH_BYTES);
  const head = window.bytes.toString("latin1", 0, HEADER_SEARCH_BYTES);
  let seen = 0;
  let unknown: string[] | undefined;
  for (const { 0: line, index } of head.matchAll(/[^\r\n]+/g)) {
    if (++seen > HEADER_SEARCH_LINES) break;
    const end = index + line.length;
    for (const delimiter of DELIMITERS.filter((candidate) => line.includes(candidate))) {
      const cells = readRow(window.bytes.subarray(index, end), delimiter);
      const columns = Array.isArray(cells) && dialect.header(cells);
      if (columns) {
        window.skip(end);
        return { type: "csv", delimiter, columns };
      }
      if (seen === 1 && Array.isArray(cells) && cells.every((cell) => COLUMN_NAME.test(cell))) unknown ??= cells;
    }
  }
  const advice = (unknown && dialect.advise?.(unknown)) ?? "";
  throw new UnknownShape(
    `not a trace export: expected UTF-8 JSON, JSONL, Parquet or OTLP protobuf, or CSV with a known header${advice}`,
    window.positionAt(0),
  );
}

export async function* cutCsv(window: Window, dialect: Dialect): AsyncGenerator<Chunk> {
  const layout = await readHeader(window, dialect);
  for (await window.fill(); !window.exhausted; await window.fill()) {
    let taken = 0;
    while (taken < window.chunkBytes) {
      const end = rowEnd(window.bytes, taken);
      if (end < 0) break;
      taken = end;
    }
    if (window.ended && taken < window.chunkBytes) taken = window.bytes.length;
    if (taken > 0) yield window.take(taken, layout);
    else await window.grow("; a quote may not be closed");
  }
}

function readRow(bytes: Buffer, delimiter: string): string[] | InputFault {
  try {
    const rows = parseRows(bytes, delimiter);
    return rows[0] ?? [];
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The library's own message quotes the cell.
    return new InputFault(`invalid CSV: ${CAUSES[error.code] ?? error.code}`);
  }
}

function toRecord(cells: string[], columns: string[]): Record<string, string> | InputFault {
  if (cells.length < columns.length || cells.slice(columns.length).some((cell) => cell.trim() !== "")) {
    return new InputFault(`the row has ${cells.length} cells but the header has ${columns.length}`);
  }
  const record: Record<string, string> = {};
  columns.forEach((column, index) => {
    record[column] = cells[index] as string;
  });
  return record;
}

export function visitCsv(bytes: Buffer, { delimiter, columns }: CsvLayout, visitor: RecordVisitor): void {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = rowEnd(bytes, start);
    if (end < 0) end = bytes.length;
    if (end - start === 1) continue;
    const cells = readRow(bytes.subarray(start, end), delimiter);
    if (Array.isArray(cells) && cells.every((cell) => cell.trim() === "")) continue;
    const record = Array.isArray(cells) ? toRecord(cells, columns) : cells;
    if (record instanceof InputFault) visitor.fault(record, start);
    else visitor.record(record, start);
  }
}
