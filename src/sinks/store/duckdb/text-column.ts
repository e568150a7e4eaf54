import type { DuckDBDataChunk } from "@duckdb/node-api";
import { INLINE_BYTES, STRING_SLOT_BYTES } from "./batch.js";
import client from "./client.cjs";

const { bindings } = client;

/** Reads a VARCHAR column of a result in place. The client's own reader takes most of the time of a wide result. */
export class TextColumn {
  private readonly slots: Buffer;
  private readonly words: Int32Array;
  private readonly validity: Uint8Array | null;
  private lastRow = -1;
  private lastText = "";

  constructor({ chunk, rowCount }: DuckDBDataChunk, index: number) {
    const vector = bindings.data_chunk_get_vector(chunk, index);
    this.slots = bindings.vector_get_data(vector, rowCount * STRING_SLOT_BYTES) as Buffer;
    this.words = new Int32Array(this.slots.buffer, this.slots.byteOffset, 4 * rowCount);
    this.validity = bindings.vector_get_validity(vector, Math.ceil(rowCount / 64) * 8);
  }

  /** Of a row that is not null. They last until the chunk is reset. */
  bytes(row: number): Buffer {
    const { slots } = this;
    const slot = row * STRING_SLOT_BYTES;
    const length = this.words[4 * row] as number;
    return length <= INLINE_BYTES
      ? slots.subarray(slot + 4, slot + 4 + length)
      : (bindings.get_data_from_pointer(slots.buffer as ArrayBuffer, slots.byteOffset + slot + 8, length) as Buffer);
  }

  text(row: number): string | null {
    if (this.validity && !((this.validity[row >> 3] as number) & (1 << (row & 7)))) return null;
    if (!this.repeatsLast(row)) this.lastText = this.bytes(row).toString();
    this.lastRow = row;
    return this.lastText;
  }

  /** Equal slots hold, or point to, the same text. */
  private repeatsLast(row: number): boolean {
    if (this.lastRow < 0) return false;
    for (let word = 0; word < 4; word++)
      if (this.words[4 * row + word] !== this.words[4 * this.lastRow + word]) return false;
    return true;
  }
}
