import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { LINE_FEED } from "../model/bytes.js";
import { getOrAdd } from "../model/memo.js";
import { type FileRange, type GroupResult, type GroupTask, type Partition, sizeOf } from "./messages.js";

// The workers' side of partitions.ts.

const TAB = 0x09;

function readRanges(ranges: readonly FileRange[]): Buffer {
  const bytes = Buffer.allocUnsafeSlow(sizeOf(ranges));
  const files = new Map<string, number>();
  try {
    let filled = 0;
    for (const { path, start, end } of ranges) {
      filled += readSync(
        getOrAdd(files, path, () => openSync(path, "r")),
        bytes,
        filled,
        end - start,
        start,
      );
    }
    return bytes;
  } finally {
    for (const fd of files.values()) closeSync(fd);
  }
}

/** FNV-1a, cut to 30 bits. */
function hashOfKey(bytes: Buffer, lineStart: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = lineStart; bytes[at] !== TAB; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 2;
}

/** Rewrites a range with its lines in the order of their partitions, and returns where each partition starts. */
export function groupLines({ range, partitions }: GroupTask): GroupResult {
  const bytes = readRanges([range]);
  const bounds = new Uint32Array(partitions + 1);
  // Runs of lines that go to one partition, as pairs of the partition and where the run ends.
  const runs: number[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(LINE_FEED, start) + 1;
    const partition = hashOfKey(bytes, start) % partitions;
    (bounds[partition + 1] as number) += end - start;
    if (runs.at(-2) === partition) runs[runs.length - 1] = end;
    else runs.push(partition, end);
  }
  for (let index = 1; index <= partitions; index++) (bounds[index] as number) += bounds[index - 1] as number;

  const grouped = Buffer.allocUnsafeSlow(bytes.length);
  const next = bounds.slice();
  for (let index = 0; index < runs.length; index += 2) {
    const partition = runs[index] as number;
    (next[partition] as number) += bytes.copy(grouped, next[partition], runs[index - 1] ?? 0, runs[index + 1]);
  }
  const fd = openSync(range.path, "r+");
  try {
    for (let written = 0; written < grouped.length; ) {
      written += writeSync(fd, grouped, written, grouped.length - written, range.start + written);
    }
  } finally {
    closeSync(fd);
  }
  return { bounds, batches: [] };
}

/** Yields the parsed lines of one trace at a time. */
export function* readTraces(partition: Partition): Generator<unknown[]> {
  const text = readRanges(partition).toString();
  const traces = new Map<string, string[]>();
  let key = "";
  let lines: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    const tab = text.indexOf("\t", start);
    end = text.indexOf("\n", tab);
    const lineKey = text.slice(start, tab);
    if (lineKey !== key) lines = getOrAdd(traces, lineKey, () => []);
    key = lineKey;
    lines.push(text.slice(tab + 1, end));
  }
  for (const trace of traces.values()) yield trace.map((line) => JSON.parse(line));
}
