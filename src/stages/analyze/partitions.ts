import { closeSync, fstatSync, mkdirSync, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MEGABYTE } from "../../model/limits.js";
import { literal } from "../../sinks/store/sql.js";
import type { Store } from "../../sinks/store/store.js";
import type { Partition } from "../../workers/messages.js";

// Rows go to the workers through a file, sorted by trace, of lines `key TAB json`. DuckDB sorts and writes it on its
// own threads, spilling if it must, so the main thread touches only the places where the file is cut.

const TAB = 0x09;
const LINE_FEED = 0x0a;
const MIN_PARTITION_BYTES = 0.25 * MEGABYTE;
const MAX_PARTITION_BYTES = 2 * MEGABYTE;

/** Runs a query for `(trace_id, line)`, and gives `work` the result as partitions of whole traces. */
export async function withPartitions(
  store: Store,
  query: string,
  workers: number,
  work: (partitions: Iterable<Partition>) => Promise<void>,
): Promise<void> {
  mkdirSync(store.scratchFolder, { recursive: true });
  const path = join(store.scratchFolder, "traces");
  try {
    await store.db.run(`
      COPY (SELECT hex(trace_id), line FROM (${query}) ORDER BY trace_id)
      TO ${literal(path)} (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')`);
    await work(cut(path, workers));
  } finally {
    rmSync(store.scratchFolder, { recursive: true, force: true });
  }
}

function* cut(path: string, workers: number): Generator<Partition> {
  const fd = openSync(path, "r");
  try {
    const { size } = fstatSync(fd);
    const target = Math.round(Math.min(MAX_PARTITION_BYTES, Math.max(MIN_PARTITION_BYTES, size / (4 * workers))));
    for (let start = 0, end = 0; start < size; start = end) {
      end = nextTrace(fd, start + target, size);
      yield { path, start, end };
    }
  } finally {
    closeSync(fd);
  }
}

/** The offset of a line after `from` that starts a trace. */
function nextTrace(fd: number, from: number, size: number): number {
  let key: Buffer | undefined;
  for (let offset = from, length = 65_536; offset < size; length = Math.min(2 * length, 8 * MEGABYTE)) {
    const block = Buffer.allocUnsafe(Math.min(length, size - offset));
    readSync(fd, block, 0, block.length, offset);
    let resume = block.length;
    for (let end = block.indexOf(LINE_FEED); end >= 0; end = block.indexOf(LINE_FEED, end + 1)) {
      const tab = block.indexOf(TAB, end);
      if (tab < 0) {
        if (offset + block.length < size) resume = end;
        break;
      }
      key ??= block.subarray(end + 1, tab);
      if (key.compare(block, end + 1, tab) !== 0) return offset + end + 1;
    }
    offset += resume;
  }
  return size;
}
