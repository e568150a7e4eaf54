import type { Digest } from "./facts.js";
import type { Money } from "./money.js";
import type { SafeText } from "./safe-text.js";
import type { Micros, SourceName, SpanKind, SpanStatus, Usage } from "./span.js";

// The rows that ingest stores. Every text in them is `SafeText`, so a string from a trace does not compile here.

export interface ContextRow {
  trace_name: SafeText | null;
  user_hash: Digest | null;
  session_hash: Digest | null;
  environment: SafeText | null;
  release: SafeText | null;
  /** A JSON list. */
  tags: SafeText | null;
}

export interface SpanRow extends ContextRow {
  import_id: number;
  source: SourceName;
  trace_id: SafeText;
  span_id: SafeText;
  parent_id: SafeText | null;
  kind: SpanKind;
  name: SafeText;
  start_time: Micros;
  end_time: Micros | null;
  updated_at: Micros | null;
  status: SpanStatus;
  status_message: SafeText | null;
  model: SafeText | null;
  prompt_name: SafeText | null;
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
  total_tokens: number | null;
  usage_note: Usage["note"];
  cost_usd: Money | null;
  /** Input, cache read, cache write and output, in 10⁻¹² dollars, as a JSON list. */
  cost_split: SafeText | null;
  input_hash: Digest | null;
  input_preview: SafeText | null;
  input_facts: SafeText | null;
  input_body: SafeText | null;
  output_hash: Digest | null;
  output_preview: SafeText | null;
  output_facts: SafeText | null;
  output_body: SafeText | null;
  error_facts: SafeText | null;
  metadata: SafeText | null;
  /** The kind of each value masked, separated by commas. */
  redactions: SafeText | null;
}

export interface TraceRow extends ContextRow {
  import_id: number;
  trace_id: SafeText;
  updated_at: Micros | null;
}

export interface ScoreRow {
  import_id: number;
  score_id: SafeText | null;
  trace_id: SafeText;
  span_id: SafeText | null;
  name: SafeText;
  value: number | null;
  label: SafeText | null;
  updated_at: Micros | null;
}

export interface WindowRow {
  import_id: number;
  project: SafeText;
  from_time: Micros;
  to_time: Micros;
}

export interface RunRow {
  import_id: number;
  trace_id: SafeText;
  /** The run in Agent Replay's JSON format, redacted. */
  document: SafeText;
}

export interface BodyRow {
  digest: Digest;
  body: SafeText;
}
