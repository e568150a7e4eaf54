import type { Usd } from "../report/report.js";
import type { SpanKind, SpanStatus } from "../span.js";
import type { Diagnosis } from "./diagnosis.js";

export interface RunSummary {
  run_id: string;
  agent_name: string;
  source: string;
  status: SpanStatus;
  started_at: string | null;
  latency_ms: number | null;
  span_count: number;
  error_count: number;
  tokens: number;
  cost_usd: Usd | null;
  task: string | null;
}

export interface ListedRun extends RunSummary {
  waste_usd: Usd;
  finding_count: number;
}

export interface ShownSpan {
  span_id: string;
  parent_id: string | null;
  depth: number;
  /** Whether it is the last child of its parent. */
  is_last: boolean;
  kind: SpanKind;
  name: string;
  model: string | null;
  offset_ms: number | null;
  duration_ms: number | null;
  tokens: number;
  cost_usd: Usd | null;
  cost_estimated: boolean;
  error: string | null;
  message_index: number | null;
  input_preview: string | null;
  output_preview: string | null;
}

export interface ShownRun {
  run: RunSummary;
  /** Depth first. */
  spans: ShownSpan[];
  diagnosis: Diagnosis;
}
