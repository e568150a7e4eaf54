import type { Digest } from "../../model/facts.js";
import type { Basis, Level } from "../../model/finding.js";
import type { Money } from "../../model/money.js";
import type { Micros, SpanKind, SpanStatus } from "../../model/span.js";
import type { ContextSource, CostBasis } from "../../model/trace.js";
import type { ContextRow } from "../../stages/protect/safe.js";
import { defineTable } from "./table.js";

// What is worked out from the imported rows. All of it can be rebuilt, trace by trace.

/** A span with its own usage: what merely repeats its descendants is under `left_out`. */
export interface CountedSpanRow {
  trace_id: string;
  span_id: string;
  parent_id: string | null;
  source: string;
  kind: SpanKind;
  name: string;
  agent: string;
  model: string | null;
  prompt_name: string | null;
  start_time: Micros;
  end_time: Micros | null;
  status: SpanStatus;
  failed: boolean;
  input_tokens: number;
  cache_read_tokens: number | null;
  cache_write_tokens: number;
  output_tokens: number;
  reasoning_tokens: number;
  total_tokens: number;
  usage_note: string | null;
  cost_usd: Money | null;
  cost_basis: CostBasis | null;
  left_out_tokens: number;
  left_out_cost_usd: Money;
  copies: number;
  parent_missing: boolean;
  has_input: boolean;
  has_output: boolean;
  redactions: string | null;
}

export const COUNTED_SPANS = defineTable<CountedSpanRow>("counted_spans", {
  trace_id: "text",
  span_id: "prose",
  parent_id: "text",
  source: "text",
  kind: "text",
  name: "text",
  agent: "text",
  model: "text",
  prompt_name: "text",
  start_time: "time",
  end_time: "time",
  status: "text",
  failed: "bool",
  input_tokens: "long",
  cache_read_tokens: "long",
  cache_write_tokens: "long",
  output_tokens: "long",
  reasoning_tokens: "long",
  total_tokens: "long",
  usage_note: "text",
  cost_usd: "money",
  cost_basis: "text",
  left_out_tokens: "long",
  left_out_cost_usd: "money",
  copies: "int",
  parent_missing: "bool",
  has_input: "bool",
  has_output: "bool",
  redactions: "text",
});

export interface CountedTraceRow extends Omit<ContextRow, "trace_name"> {
  trace_id: string;
  /** The workflow: the trace's name, else its root's. */
  name: string;
  source: string;
  root_span_id: string;
  root_name: string;
  root_input_hash: Digest | null;
  start_time: Micros;
  end_time: Micros;
  status: SpanStatus;
  span_count: number;
  error_count: number;
  agent_count: number;
  /** A JSON list of names. */
  agents: string;
  total_tokens: number;
  cost_usd: Money | null;
  unpriced_calls: number;
}

export const COUNTED_TRACES = defineTable<CountedTraceRow>("counted_traces", {
  trace_id: "prose",
  name: "text",
  source: "text",
  root_span_id: "prose",
  root_name: "text",
  root_input_hash: "prose",
  start_time: "time",
  end_time: "time",
  status: "text",
  span_count: "int",
  error_count: "int",
  agent_count: "int",
  agents: "text",
  total_tokens: "long",
  cost_usd: "money",
  unpriced_calls: "int",
  user_hash: "text",
  session_hash: "text",
  environment: "text",
  release: "text",
  tags: "text",
});

/** What one part of the context cost, over the calls of one name and model by one agent in one trace. */
export interface ContextCostRow {
  trace_id: string;
  agent: string;
  name: string;
  model: string | null;
  source: ContextSource;
  tool: string | null;
  resent: boolean;
  calls: number;
  tokens: number;
  cached_tokens: number;
  cost_usd: Money;
}

export const CONTEXT_COSTS = defineTable<ContextCostRow>("context_costs", {
  trace_id: "text",
  agent: "text",
  name: "text",
  model: "text",
  source: "text",
  tool: "text",
  resent: "bool",
  calls: "int",
  tokens: "long",
  cached_tokens: "long",
  cost_usd: "money",
});

export interface FindingRow {
  issue_id: string;
  fix_id: string;
  /** Its section of the config. */
  analyzer: string;
  kind: string;
  trace_id: string;
  /** A JSON list. */
  span_ids: string;
  agent: string;
  subject: string;
  cause: string;
  title: string;
  severity: Level;
  confidence: Level;
  basis: Basis;
  first_seen: Micros;
  last_seen: Micros;
  total_cost_usd: Money;
  wasted_cost_usd: Money;
  /** Taken alone; `issues` has it capped at what the trace still costs. */
  saving_usd: Money;
  overhead_fraction: number | null;
  overhead_baseline_usd: Money | null;
  detail: string;
  evidence: string;
}

export const FINDINGS = defineTable<FindingRow>("findings", {
  issue_id: "prose",
  fix_id: "text",
  analyzer: "text",
  kind: "text",
  trace_id: "prose",
  span_ids: "prose",
  agent: "text",
  subject: "text",
  cause: "text",
  title: "prose",
  severity: "text",
  confidence: "text",
  basis: "text",
  first_seen: "time",
  last_seen: "time",
  total_cost_usd: "money",
  wasted_cost_usd: "money",
  saving_usd: "money",
  overhead_fraction: "double",
  overhead_baseline_usd: "money",
  detail: "prose",
  evidence: "prose",
});

/** A claim before overlaps, in 10⁻¹² dollars. */
export interface FindingClaimRow {
  issue_id: string;
  fix_id: string;
  kind: string;
  trace_id: string;
  span_id: string;
  share: string | null;
  amount: Money;
  span_cost: Money;
}

export const FINDING_CLAIMS = defineTable<FindingClaimRow>("finding_claims", {
  issue_id: "text",
  fix_id: "text",
  kind: "text",
  trace_id: "text",
  span_id: "prose",
  share: "prose",
  amount: "parts",
  span_cost: "parts",
});

/** A model call long enough to cache. Rates are 10⁻¹² dollars a token. */
export interface CacheCallRow {
  call_key: number;
  trace_id: string;
  span_id: string;
  agent: string;
  name: string;
  model: string;
  start_time: Micros;
  cost: Money;
  prompt_tokens: number;
  read_tokens: number | null;
  write_tokens: number;
  input_rate: number;
  read_rate: number | null;
  write_rate: number;
  long_write_rate: number;
  /** Identifies the tool definitions and system prompt. */
  head: number;
  /** Since the previous call of this name by this agent in the trace. */
  pause_micros: number | null;
  /** The size of that call's prompt, if this prompt begins with all of it. */
  continued_tokens: number | null;
  /** How this prompt departs from that one, as JSON. */
  departure: string | null;
  /** For a first call, its outline as JSON, to compare with other traces. */
  outline: string | null;
}

export const CACHE_CALLS = defineTable<CacheCallRow>("cache_calls", {
  call_key: "long",
  trace_id: "text",
  span_id: "prose",
  agent: "text",
  name: "text",
  model: "text",
  start_time: "time",
  cost: "parts",
  prompt_tokens: "int",
  read_tokens: "int",
  write_tokens: "int",
  input_rate: "double",
  read_rate: "double",
  write_rate: "double",
  long_write_rate: "double",
  head: "long",
  pause_micros: "long",
  continued_tokens: "int",
  departure: "text",
  outline: "prose",
});

/** One point at which a call's prompt could have been cached. */
export interface CachePrefixRow {
  trace_id: string;
  call_key: number;
  prefix: number;
  tokens: number;
  sent: Micros;
  answered: Micros;
}

export const CACHE_PREFIXES = defineTable<CachePrefixRow>("cache_prefixes", {
  trace_id: "text",
  call_key: "long",
  prefix: "long",
  tokens: "int",
  sent: "long",
  answered: "long",
});

/** An agent's calls that declared tools, in one trace. */
export interface ToolUseRow {
  trace_id: string;
  agent: string;
  span_id: string;
  calls: number;
  /** Calls whose reply was not exported. */
  unseen: number;
  /** The tools that it called, as a JSON list. */
  used: string;
}

export const TOOL_USES = defineTable<ToolUseRow>("tool_uses", {
  trace_id: "prose",
  agent: "text",
  span_id: "prose",
  calls: "int",
  unseen: "int",
  used: "text",
});

export const PLUGIN_FAILURES = defineTable<Record<"trace_id" | "plugin" | "message", string>>("plugin_failures", {
  trace_id: "text",
  plugin: "text",
  message: "text",
});

export const NORMALIZED_TABLES = [COUNTED_SPANS, COUNTED_TRACES, CONTEXT_COSTS] as const;
export const DERIVED_TABLES = [
  ...NORMALIZED_TABLES,
  FINDINGS,
  FINDING_CLAIMS,
  CACHE_CALLS,
  CACHE_PREFIXES,
  TOOL_USES,
  PLUGIN_FAILURES,
] as const;
