import type { ColumnType, Table } from "./table.js";

/** DuckDB's vector size. */
export const BATCH_ROWS = 2048;

/** A string of up to 12 bytes lies in its 16-byte slot. A longer one has 4 bytes there, then a pointer. */
export const INLINE_BYTES = 12;
export const STRING_SLOT_BYTES = 16;

/** Byte ranges within a batch's buffer. */
export interface Vector {
  data: [start: number, length: number];
  /** A bit for each row that is not null. Absent when all are valid. */
  validity: [start: number, length: number] | null;
  /** Long strings. Their slots hold offsets into this range where DuckDB wants pointers. */
  heap: [start: number, length: number] | null;
}

/**
 * Rows laid out as DuckDB lays out its vectors. A worker builds the batch and transfers its one buffer; the main
 * thread then makes a few native calls for each column instead of one for each cell.
 */
export interface Batch {
  table: string;
  rows: number;
  vectors: Vector[];
  buffer: ArrayBuffer;
}

const WIDTHS: Record<ColumnType, number> = {
  text: STRING_SLOT_BYTES,
  prose: STRING_SLOT_BYTES,
  int: 4,
  long: 8,
  double: 8,
  bool: 1,
  time: 8,
  money: 8,
  parts: 8,
};

const TWO_TO_32 = 2 ** 32;
const SCRATCH_BYTES = 8 << 20;
let scratch = Buffer.allocUnsafeSlow(0);

export function encodeRows<Row>(table: Table<Row>, rows: readonly Row[]): Batch[] {
  const batches: Batch[] = [];
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    batches.push(encodeBatch(table, rows.slice(start, start + BATCH_ROWS) as Record<string, unknown>[]));
  }
  if (scratch.length > SCRATCH_BYTES) scratch = Buffer.allocUnsafeSlow(0);
  return batches;
}

function reserve(used: number, more: number): void {
  if (used + more <= scratch.length) return;
  const larger = Buffer.allocUnsafeSlow(Math.max(SCRATCH_BYTES, 2 * used + more));
  scratch.copy(larger, 0, 0, used);
  scratch = larger;
}

function encodeBatch(table: Table, rows: Record<string, unknown>[]): Batch {
  let used = 0;
  const vectors = table.columns.map(([name, type]): Vector => {
    const dataLength = Math.ceil((WIDTHS[type] * rows.length) / 8) * 8;
    const validityLength = Math.ceil(rows.length / 64) * 8;
    const [data, validity, heap] = [used, used + dataLength, used + dataLength + validityLength];
    reserve(used, heap - used + 8);
    scratch.fill(0, data, heap);

    const values = new Array<unknown>(rows.length);
    let present = 0;
    for (let row = 0; row < rows.length; row++) {
      const value = (rows[row] as Record<string, unknown>)[name] ?? null;
      values[row] = value;
      if (value === null) continue;
      present++;
      (scratch[validity + (row >> 3)] as number) |= 1 << (row & 7);
    }
    const isText = type === "text" || type === "prose";
    const end = present > 0 && isText ? writeStrings(values as (string | null)[], data, heap) : heap;
    if (present > 0 && !isText) writeNumbers(values, type, data);
    used = Math.ceil(end / 8) * 8;
    return {
      data: [data, WIDTHS[type] * rows.length],
      validity: present === rows.length ? null : [validity, validityLength],
      heap: end > heap ? [heap, end - heap] : null,
    };
  });
  return { table: table.name, rows: rows.length, vectors, buffer: scratch.buffer.slice(0, used) as ArrayBuffer };
}

function writeNumbers(values: unknown[], type: ColumnType, start: number): void {
  const view = new DataView(scratch.buffer, start);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] as number;
    if (value === null) continue;
    if (type === "int") view.setInt32(row * 4, value, true);
    else if (type === "double") view.setFloat64(row * 8, value, true);
    else if (type === "bool") view.setUint8(row, value ? 1 : 0);
    else if (typeof value === "bigint") view.setBigInt64(row * 8, value, true);
    else {
      view.setUint32(row * 8, value >>> 0, true);
      view.setInt32(row * 8 + 4, Math.floor(value / TWO_TO_32), true);
    }
  }
}

/** Returns the end of the heap. */
function writeStrings(values: (string | null)[], start: number, heap: number): number {
  let slots = new Uint32Array(scratch.buffer, start, values.length * 4);
  let end = heap;
  for (let row = 0, slot = 0; row < values.length; row++, slot += 4) {
    const text = values[row] as string | null;
    if (text === null) continue;
    if (text === values[row - 1]) {
      for (let word = slot; word < slot + 4; word++) slots[word] = slots[word - 4] as number;
      continue;
    }
    if (end + text.length * 3 + 8 > scratch.length) {
      reserve(end, text.length * 3 + 8);
      slots = new Uint32Array(scratch.buffer, start, values.length * 4);
    }
    const bytes = scratch;
    const length = writeUtf8(bytes, text, end);
    const inline = length <= INLINE_BYTES ? length : 4;
    for (let at = 0; at < inline; at++) bytes[start + slot * 4 + 4 + at] = bytes[end + at] as number;
    slots[slot] = length;
    if (length > INLINE_BYTES) {
      slots[slot + 2] = end - heap;
      end += length;
    }
  }
  return end;
}

// A native call costs more than copying a short ASCII string by hand.
function writeUtf8(bytes: Buffer, text: string, start: number): number {
  if (text.length > 40) return bytes.write(text, start);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x7f) return bytes.write(text, start);
    bytes[start + at] = code;
  }
  return text.length;
}

/** Collects rows for several tables. */
export class RowSet {
  private readonly tables = new Map<Table, unknown[]>();

  of<Row>(table: Table<Row>): Row[] {
    let rows = this.tables.get(table);
    if (!rows) {
      rows = [];
      this.tables.set(table, rows);
    }
    return rows as Row[];
  }

  encode(): Batch[] {
    return [...this.tables].flatMap(([table, rows]) => encodeRows(table, rows as never[]));
  }
}
