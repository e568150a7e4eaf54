import type { AnalyzedSpan, AnalyzedTrace } from "../analyzed-rows.js";

export interface StoredSpan extends AnalyzedSpan {
  status_message: string | null;
  input_preview: string | null;
  output_preview: string | null;
  input_body: string | null;
  output_body: string | null;
  input_facts: string | null;
  depth: number;
  /** Whether it is the last child of its parent. */
  isLast: boolean;
}

export interface StoredRun {
  trace: AnalyzedTrace;
  /** Depth first, with siblings in time order. */
  spans: StoredSpan[];
}

/** In whole milliseconds. Null for a run with no clock. */
export function latencyOf({ start_time, end_time }: AnalyzedTrace, extraMicros = 0): number | null {
  return start_time === null || end_time === null ? null : Math.round((end_time - start_time + extraMicros) / 1000);
}
