import type { Position } from "../model/errors.js";
import type { Batch } from "../sinks/store/batch.js";
import type { FormatChoice } from "../stages/decode/index.js";
import type { ProtectSettings } from "../stages/protect/protector.js";
import type { Chunk } from "../stages/read/chunk.js";
import type { AnalyzerSettings, PricingSettings } from "../workspace/config.js";

// Everything that crosses a thread boundary. Tasks and results are plain data.

export interface IngestTask {
  type: "ingest";
  settings: ProtectSettings;
  choice: FormatChoice;
  skipInvalid: boolean;
  /** Chunks of one large file, or of many small ones. */
  pieces: { importId: number; chunk: Chunk }[];
}

export function buffersOf(pieces: IngestTask["pieces"]): ArrayBuffer[] {
  return pieces.map(({ chunk }) => chunk.bytes.buffer as ArrayBuffer);
}

export interface RecordFault {
  cause: string;
  position: Position;
  unknownShape: boolean;
}

export interface PieceResult {
  spans: number;
  /** Recorded runs, whose spans are counted too. */
  runs: number;
  /** Traces, scores and manifests. */
  others: number;
  /** Records that a decoder took, even if they held no span. */
  recognised: number;
  invalid: number;
  firstFault: RecordFault | null;
  /** A last line with no end. Whether that is a fault depends on the rest of its file. */
  unfinished: RecordFault | null;
  /** The chunk is part of a log that its writer appends to. */
  isLive: boolean;
  /** The sources of its spans. */
  sources: string[];
  warning: string | null;
}

export interface IngestResult {
  pieces: PieceResult[];
  batches: Batch[];
  /** The buffers of the chunks, to be filled again. */
  spent: ArrayBuffer[];
}

export interface FileRange {
  path: string;
  start: number;
  end: number;
}

export function sizeOf(ranges: readonly FileRange[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** Lines of staged files that together hold whole traces. */
export type Partition = FileRange[];

/** Orders the lines of a range by partition, in place. */
export interface GroupTask {
  type: "group";
  range: FileRange;
  partitions: number;
}

export interface GroupResult extends RowsResult {
  /** Where in the range each partition starts, and then where the last ends. */
  bounds: Uint32Array;
}

/** Builds each trace, and runs analyzers that look at one trace at a time. */
export interface TraceTask {
  type: "traces";
  partition: Partition;
  pricing: PricingSettings;
  /** Whether to return the normalized rows as well as findings. */
  normalize: boolean;
  analyzers: Partial<AnalyzerSettings>;
}

/** Judges the rows that an analyzer's query found across traces. */
export interface JudgeTask {
  type: "judge";
  partition: Partition;
  /** The names of the values in each line. */
  columns: string[];
  analyzers: Partial<AnalyzerSettings>;
}

export interface RowsResult {
  batches: Batch[];
}

export type Task = IngestTask | GroupTask | TraceTask | JudgeTask;
export type ResultOf<T extends Task> = T extends IngestTask
  ? IngestResult
  : T extends GroupTask
    ? GroupResult
    : RowsResult;
