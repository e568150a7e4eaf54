import { CsvError, parse } from "csv-parse/sync";
import { CARRIAGE_RETURN, LINE_FEED, QUOTE } from "../../model/bytes.js";
import { InputFault, UnknownShape } from "../../model/errors.js";
import type { Chunk, Dialect, Layout, RecordVisitor } from "./chunk.js";
import { asUtf8 } from "./encoding.js";
import type { Window } from "./window.js";

type CsvLayout = Extract<Layout, { type: "csv" }>;

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_SEARCH_BYTES = 262_144;
const HEADER_SEARCH_LINES = 30;
const COLUMN_NAME = /^[a-z_][\w. ]{0,40}$/i;

/** csv-parse takes 20 ns a byte, so it is shown a stand-in for each longer cell, which has only its quotes to undouble. */
const LONG_CELL_BYTES = 64;
const STAND_IN = crypto.randomUUID().slice(-12);
const STAND_IN_BYTES = Buffer.from(STAND_IN);

const CAUSES: Partial<Record<string, string>> = {
  CSV_QUOTE_NOT_CLOSED: "a quote is never closed; the file may be truncated",
  CSV_INVALID_CLOSING_QUOTE: "a quote inside a quoted cell is not doubled, or an earlier quote is not closed",
  INVALID_OPENING_QUOTE: "a cell holds a quote but is not quoted",
};

function parseRows(bytes: Buffer, delimiter: string): string[][] | InputFault {
  try {
    return parse(bytes, { delimiter, record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, ltrim: true });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The library's own message quotes the cell.
    return new InputFault(`invalid CSV: ${CAUSES[error.code] ?? error.code}`);
  }
}

/**
 * The offset just past the row at `start`, or -1 if it runs past the bytes. `longCells` gets the offsets at which
 * the content of each long quoted cell starts and ends.
 */
function rowEnd(bytes: Buffer, start: number, longCells?: number[]): number {
  const { length } = bytes;
  for (let at = start; at < length; at++) {
    const byte = bytes[at];
    if (byte === LINE_FEED || byte === CARRIAGE_RETURN) return at + 1;
    if (byte !== QUOTE) continue;
    const content = at + 1;
    at = closingQuote(bytes, content);
    if (at < length && at - content >= LONG_CELL_BYTES) longCells?.push(content, at);
  }
  return -1;
}

function closingQuote(bytes: Buffer, from: number): number {
  const { length } = bytes;
  for (let at = from; at < length; at++) {
    if (bytes[at] !== QUOTE) continue;
    if (at + 1 === length || bytes[at + 1] !== QUOTE) return at;
    at++;
  }
  return length;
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
      const header = asUtf8(window.bytes.subarray(index, end));
      const cells = header instanceof InputFault ? header : readRow(header, delimiter);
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
    `not a trace export: expected JSON, JSONL, Parquet or OTLP protobuf, or CSV with a known header${advice}`,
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
  const rows = parseRows(bytes, delimiter);
  return Array.isArray(rows) ? (rows[0] ?? []) : rows;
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

interface Row {
  start: number;
  /** With a stand-in for each long cell. */
  pieces: Buffer[];
  longCells: number[];
}

function outlineRows(bytes: Buffer): Row[] {
  const rows: Row[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    const longCells: number[] = [];
    end = rowEnd(bytes, start, longCells);
    if (end < 0) end = bytes.length;
    if (end - start === 1) continue;
    const pieces: Buffer[] = [];
    for (let at = 0; at < longCells.length; at += 2)
      pieces.push(bytes.subarray(longCells[at - 1] ?? start, longCells[at]), STAND_IN_BYTES);
    pieces.push(bytes.subarray(longCells.at(-1) ?? start, end));
    rows.push({ start, pieces, longCells });
  }
  return rows;
}

/** One call for all the rows, or if any is at fault, one for each. */
function readRows(rows: readonly Row[], delimiter: string): (string[] | InputFault)[] {
  const all = parseRows(Buffer.concat(rows.flatMap(({ pieces }) => pieces)), delimiter);
  if (Array.isArray(all) && all.length === rows.length) return all;
  return rows.map(({ pieces }) => readRow(Buffer.concat(pieces), delimiter));
}

export function visitCsv(bytes: Buffer, layout: CsvLayout, visitor: RecordVisitor, isAllUtf8: boolean): void {
  if (isAllUtf8) {
    visitRows(bytes, layout, visitor, 0);
    return;
  }
  const rows = outlineRows(bytes);
  for (const [index, { start }] of rows.entries()) {
    const row = asUtf8(bytes.subarray(start, rows[index + 1]?.start));
    if (row instanceof InputFault) visitor.fault(row, start);
    else visitRows(row, layout, visitor, start);
  }
}

/** `offset` is where the bytes lie in their chunk. */
function visitRows(bytes: Buffer, { delimiter, columns }: CsvLayout, visitor: RecordVisitor, offset: number): void {
  const rows = outlineRows(bytes);
  for (const [index, outline] of readRows(rows, delimiter).entries()) {
    const { longCells } = rows[index] as Row;
    const start = offset + (rows[index] as Row).start;
    if (outline instanceof InputFault) {
      visitor.fault(outline, start);
      continue;
    }
    let next = 0;
    const cells = outline.map((cell) =>
      cell.startsWith(STAND_IN)
        ? bytes.toString("utf8", longCells[next++], longCells[next++]).replaceAll('""', '"') +
          cell.slice(STAND_IN.length)
        : cell,
    );
    if (cells.every((cell) => cell.trim() === "")) continue;
    const record = toRecord(cells, columns);
    if (record instanceof InputFault) visitor.fault(record, start);
    else visitor.record(record, start);
  }
}
