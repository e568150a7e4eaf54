import { MEGABYTE } from "../../model/limits.js";

// A fresh buffer costs a page fault for every 4 kB, and a full garbage collection for every few dozen. So a worker
// hands the buffer of each chunk back, and the next chunk is read into it.

const MIN_BYTES = MEGABYTE;
const MAX_BYTES = 4 * MEGABYTE;
const MAX_SPARES = 4;

const spares: ArrayBuffer[] = [];

/** Bytes with a buffer of their own, which may hold anything. */
export function takeBuffer(size: number): Buffer {
  const spare = size >= MIN_BYTES ? spares.pop() : undefined;
  return spare && spare.byteLength >= size ? Buffer.from(spare, 0, size) : Buffer.allocUnsafeSlow(size);
}

export function recycle(buffer: ArrayBuffer): void {
  if (buffer.byteLength >= MIN_BYTES && buffer.byteLength <= MAX_BYTES && spares.length < MAX_SPARES)
    spares.push(buffer);
}
