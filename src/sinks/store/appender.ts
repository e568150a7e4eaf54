import type { DuckDBAppender, DuckDBDataChunk } from "@duckdb/node-api";
import type { Vector as NativeVector } from "@duckdb/node-bindings";
import { type Batch, INLINE_BYTES, STRING_SLOT_BYTES, type Vector } from "./batch.js";
import { api, bindings } from "./duckdb.js";

/** Appends column batches to one table. */
export class BatchAppender {
  // One chunk is reused, because a chunk's native memory is only freed when it is garbage-collected.
  private readonly chunk: DuckDBDataChunk;

  constructor(private readonly appender: DuckDBAppender) {
    const types = Array.from({ length: appender.columnCount }, (_, column) => appender.columnType(column));
    this.chunk = api.DuckDBDataChunk.create(types);
  }

  append({ rows, vectors, buffer }: Batch): void {
    const { chunk } = this.chunk;
    bindings.data_chunk_reset(chunk);
    bindings.data_chunk_set_size(chunk, rows);
    vectors.forEach((vector, column) => {
      const target = bindings.data_chunk_get_vector(chunk, column);
      if (vector.heap) placeStrings(target, vector, vector.heap, buffer);
      bindings.copy_data_to_vector(target, 0, buffer, ...vector.data);
      if (!vector.validity) return;
      bindings.vector_ensure_validity_writable(target);
      bindings.copy_data_to_vector_validity(target, 0, buffer, ...vector.validity);
    });
    this.appender.appendDataChunk(this.chunk);
  }

  close(): void {
    this.appender.closeSync();
  }

  /** Drops rows not yet flushed. Left to the garbage collector, they would be written after a rollback. */
  abandon(): void {
    this.appender.clear();
    this.appender.closeSync();
  }
}

/**
 * Hands DuckDB a column's long strings as one string, which it copies into memory that the vector owns, and then
 * points each slot into that copy. The slot layout is `duckdb_string_t` of DuckDB's C API.
 */
function placeStrings(target: NativeVector, { data }: Vector, heap: [number, number], buffer: ArrayBuffer): void {
  bindings.vector_assign_string_element_len(target, 0, new Uint8Array(buffer, ...heap));
  const first = bindings.vector_get_data(target, STRING_SLOT_BYTES);
  const pointer = new DataView(first.buffer, first.byteOffset + 8, 8);
  const [low, high] = [pointer.getUint32(0, true), pointer.getUint32(4, true)];
  const slots = new Uint32Array(buffer, data[0], data[1] / 4);
  for (let slot = 0; slot < slots.length; slot += 4) {
    if ((slots[slot] as number) <= INLINE_BYTES) continue;
    const address = low + (slots[slot + 2] as number);
    slots[slot + 2] = address;
    slots[slot + 3] = address > 0xffffffff ? high + 1 : high;
  }
}
