import type { DuckDBAppender, DuckDBDataChunk } from "@duckdb/node-api";
import type { Vector as NativeVector } from "@duckdb/node-bindings";
import { MEGABYTE } from "../../model/limits.js";
import { type Batch, INLINE_BYTES, STRING_SLOT_BYTES } from "./batch.js";
import { api, bindings } from "./duckdb.js";

type Address = [low: number, high: number];

/** An appender holds 200,000 rows by itself, however wide they are, and outside DuckDB's memory limit. */
const MAX_HELD_BYTES = 12 * MEGABYTE;

/** Appends column batches to one table. */
export class BatchAppender {
  // One chunk is reused, because a chunk's native memory is only freed when it is garbage-collected.
  private readonly chunk: DuckDBDataChunk;
  private heldBytes = 0;

  constructor(private readonly appender: DuckDBAppender) {
    const types = Array.from({ length: appender.columnCount }, (_, column) => appender.columnType(column));
    this.chunk = api.DuckDBDataChunk.create(types);
  }

  append({ rows, vectors, heap, buffer }: Batch): void {
    const { chunk } = this.chunk;
    bindings.data_chunk_set_size(chunk, rows);
    let address: Address | undefined;
    vectors.forEach(({ data, validity, usesHeap }, column) => {
      const target = bindings.data_chunk_get_vector(chunk, column);
      if (usesHeap) {
        address ??= copyIntoChunk(target, new Uint8Array(buffer, ...heap));
        pointInto(new Uint32Array(buffer, data[0], data[1] / 4), address);
      }
      bindings.copy_data_to_vector(target, 0, buffer, ...data);
      if (!validity) return;
      bindings.vector_ensure_validity_writable(target);
      bindings.copy_data_to_vector_validity(target, 0, buffer, ...validity);
    });
    this.appender.appendDataChunk(this.chunk);
    bindings.data_chunk_reset(chunk);
    this.heldBytes += buffer.byteLength;
    if (this.heldBytes < MAX_HELD_BYTES) return;
    this.appender.flushSync();
    this.heldBytes = 0;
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
 * Hands DuckDB all the long strings as one, which it copies into memory that lives until the chunk is reset, and
 * returns where that is. The slot layout is `duckdb_string_t` of DuckDB's C API.
 */
function copyIntoChunk(target: NativeVector, heap: Uint8Array): Address {
  bindings.vector_assign_string_element_len(target, 0, heap);
  const slot = bindings.vector_get_data(target, STRING_SLOT_BYTES);
  const pointer = new DataView(slot.buffer, slot.byteOffset + 8, 8);
  return [pointer.getUint32(0, true), pointer.getUint32(4, true)];
}

function pointInto(slots: Uint32Array, [low, high]: Address): void {
  for (let slot = 0; slot < slots.length; slot += 4) {
    if ((slots[slot] as number) <= INLINE_BYTES) continue;
    const address = low + (slots[slot + 2] as number);
    slots[slot + 2] = address;
    slots[slot + 3] = address > 0xffffffff ? high + 1 : high;
  }
}
