import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { LINE_FEED } from "../model/bytes.js";
import { MEGABYTE } from "../model/limits.js";
import { withStagedLines } from "../sinks/store/derived/staging.js";
import type { Store } from "../sinks/store/store.js";
import type { Task } from "./messages.js";
import { type FileRange, type Partition, sizeOf } from "./messages.js";
import type { Job, Pool } from "./pool.js";

// Rows go to the workers through files of lines `key TAB json`, which DuckDB writes on its own threads. Its sort
// needs memory for 120,000 rows at once, however wide they are, so the workers group the lines instead: each orders
// one stretch of a file by partition, in place, and a partition is then one piece of every stretch.

const MIN_PARTITION_BYTES = 0.25 * MEGABYTE;
const MAX_PARTITION_BYTES = 2 * MEGABYTE;
const MAX_STRETCH_BYTES = 16 * MEGABYTE;

/** Runs queries for `(trace_id, line)`, gives the workers their rows as partitions of whole traces, and appends the results. */
export function distribute(
  store: Store,
  pool: Pool,
  queries: readonly string[],
  taskFor: (partition: Partition) => Task,
): Promise<void> {
  return withStagedLines(store, queries, async (paths) => {
    const stretches = paths.flatMap((path) => cutAtLines(path, pool.size));
    const partitions = await group(stretches, pool, store.signal);
    function* jobs(): Generator<Job> {
      for (const partition of partitions) yield { task: taskFor(partition), bytes: sizeOf(partition) };
    }
    for await (const { result } of pool.map(jobs(), store.signal)) await store.append(result.batches);
  });
}

async function group(stretches: FileRange[], pool: Pool, signal?: AbortSignal): Promise<Iterable<Partition>> {
  const size = sizeOf(stretches);
  const count = Math.ceil(size / Math.min(MAX_PARTITION_BYTES, Math.max(MIN_PARTITION_BYTES, size / (4 * pool.size))));
  if (count <= 1) return size === 0 ? [] : [stretches];
  const bounds: Uint32Array[] = [];
  const jobs = stretches.map((range) => ({
    task: { type: "group", range, partitions: count } as const,
    bytes: sizeOf([range]),
  }));
  for await (const { result } of pool.map(jobs, signal)) bounds.push(result.bounds);

  function* partitions(): Generator<Partition> {
    for (let index = 0; index < count; index++) {
      const pieces = stretches.map(({ path, start }, at) => {
        const offsets = bounds[at] as Uint32Array;
        return { path, start: start + (offsets[index] as number), end: start + (offsets[index + 1] as number) };
      });
      yield pieces.filter(({ start, end }) => end > start);
    }
  }
  return partitions();
}

function cutAtLines(path: string, workers: number): FileRange[] {
  const fd = openSync(path, "r");
  try {
    const { size } = fstatSync(fd);
    const target = Math.ceil(Math.min(MAX_STRETCH_BYTES, Math.max(MAX_PARTITION_BYTES, size / workers)));
    const block = Buffer.allocUnsafe(16_384);
    const ranges: FileRange[] = [];
    for (let start = 0, end = target; start < size; start = end, end += target) {
      for (let lineEnd = -1; lineEnd < 0 && end < size; ) {
        const length = readSync(fd, block, 0, block.length, end);
        lineEnd = block.subarray(0, length).indexOf(LINE_FEED);
        end += lineEnd < 0 ? length : lineEnd + 1;
      }
      ranges.push({ path, start, end: Math.min(end, size) });
    }
    return ranges;
  } finally {
    closeSync(fd);
  }
}
