import type { Digest } from "../../model/facts.js";
import type { Money } from "../../model/money.js";
import type { Micros, SpanKind, SpanStatus } from "../../model/span.js";

declare const protection: unique symbol;

/** Only this folder makes these, and the store's raw tables accept nothing else, so a leak is a type error. */
export type Safe<T> = T & { readonly [protection]: true };

export interface ContextRow {
  trace_name: string | null;
  user_hash: Digest | null;
  session_hash: Digest | null;
  environment: string | null;
  release: string | null;
  /** A JSON list. */
  tags: string | null;
}

export interface SpanRow extends ContextRow {
  import_id: number;
  source: string;
  trace_id: string;
  span_id: string;
  parent_id: string | null;
  kind: SpanKind;
  name: string;
  start_time: Micros;
  end_time: Micros | null;
  updated_at: Micros | null;
  status: SpanStatus;
  status_message: string | null;
  model: string | null;
  prompt_name: string | null;
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
  total_tokens: number | null;
  usage_note: string | null;
  cost_usd: Money | null;
  /** Input, cache read, cache write and output, in 10⁻¹² dollars, as a JSON list. */
  cost_split: string | null;
  input_hash: Digest | null;
  input_preview: string | null;
  input_facts: string | null;
  input_body: string | null;
  output_hash: Digest | null;
  output_preview: string | null;
  output_facts: string | null;
  output_body: string | null;
  error_facts: string | null;
  metadata: string | null;
  /** The kind of each value masked, separated by commas. */
  redactions: string | null;
}

export interface TraceRow extends ContextRow {
  import_id: number;
  trace_id: string;
  updated_at: Micros | null;
}

export interface ScoreRow {
  import_id: number;
  score_id: string | null;
  trace_id: string;
  span_id: string | null;
  name: string;
  value: number | null;
  label: string | null;
  updated_at: Micros | null;
}

export interface WindowRow {
  import_id: number;
  project: string;
  from_time: Micros;
  to_time: Micros;
}

export interface RunRow {
  import_id: number;
  trace_id: string;
  /** The run in Agent Replay's JSON format, redacted. */
  document: string;
}

export interface BodyRow {
  digest: Digest;
  body: string;
}

export type SafeSpan = Safe<SpanRow>;
