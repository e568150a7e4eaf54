import type { Basis, Level } from "../../model/finding.js";
import type { ContextSource } from "../../model/trace.js";
import type { Filter } from "../query/scope.js";

// The one model that every renderer draws. It is also the JSON report.

/** Dollars with nine decimals. */
export type Usd = string;

export interface Summary {
  generated_at: string;
  span_count: number;
  trace_count: number;
  failed_trace_count: number;
  /** Spans at which an error began. */
  error_count: number;
  first_seen: string | null;
  last_seen: string | null;
  total_cost_usd: Usd;
  /** The part of the total that was priced from tokens. */
  estimated_cost_usd: Usd;
  unpriced_call_count: number;
  tokens: { input: number; cache_read: number; cache_write: number; output: number; reasoning: number; total: number };
  total_wasted_cost_usd: Usd;
  wasted_by_basis_usd: Record<Basis, Usd>;
  total_potential_savings_usd: Usd;
  costs_by_type_usd: Record<string, Usd>;
  fix_count: number;
  issue_count: number;
  evidence_count: number;
  cost_entry_count: number;
  affected_trace_count: number;
  affected_span_count: number;
  issues_by_kind: Record<string, number>;
  issues_by_severity: Record<string, number>;
  /** The kinds that were looked for. */
  analyzers: string[];
  artifacts: { multi_agent_waste_svg?: string; waterfall_svg?: string };
}

export interface ReportEvidence {
  trace_id: string;
  span_id: string;
  evidence_type: string;
  message: string;
  attributes: Record<string, string | string[] | number | boolean | null>;
}

export interface Issue {
  issue_id: string;
  fix_id: string;
  kind: string;
  title: string;
  severity: Level;
  confidence: Level;
  basis: Basis;
  first_seen: string;
  last_seen: string;
  affected_traces: string[];
  affected_spans: string[];
  total_cost_usd: Usd;
  /** Taken alone. */
  wasted_cost_usd: Usd;
  /** After overlaps with other issues. Totals sum these. */
  claimed_cost_usd: Usd;
  potential_savings_usd: Usd;
  recommendation: string;
  recommended_tests: string[];
  evidence: ReportEvidence[];
}

/** All issues with one cause. Its words mark names with backticks. */
export interface Fix {
  fix_id: string;
  rank: number;
  kind: string;
  title: string;
  agent: string;
  subject: string;
  severity: Level;
  confidence: Level;
  basis: Basis;
  issue_count: number;
  affected_trace_count: number;
  first_seen: string;
  last_seen: string;
  wasted_cost_usd: Usd;
  claimed_cost_usd: Usd;
  potential_savings_usd: Usd;
  cause: string;
  recommendation: string;
  recommended_tests: string[];
  arithmetic: string;
  /** Its largest issues. */
  example_issue_ids: string[];
}

export interface LedgerEntry {
  trace_id: string;
  span_id: string;
  issue_id: string | null;
  cost_type: string;
  amount_usd: Usd;
  attribution_method: string;
  confidence: Level;
}

export interface WaterfallStep {
  cost_type: string;
  entry_count: number;
  amount_usd: Usd;
}

/** One row of a table by agent, model, day and so on. */
export interface Slice {
  key: string;
  /** Calls, or for a table of runs, runs. */
  count: number;
  spend_usd: Usd;
  waste_usd: Usd | null;
  tokens: number;
  /** The share of prompt tokens read from a cache, among calls that record it. */
  cache_hit_rate: number | null;
  errors: number | null;
  p50_ms: number | null;
  p95_ms: number | null;
  /** For context: the part of the spend on tokens that the run had already sent. */
  resent_usd?: Usd;
}

export interface ContextShare {
  source: ContextSource;
  tokens: number;
  cached_tokens: number;
  resent_tokens: number;
  cost_usd: Usd;
  resent_cost_usd: Usd;
}

export interface UnpricedModel {
  model: string;
  call_count: number;
  tokens: number;
}

/** How far the figures can be trusted, and why they may differ from the source's own. */
export interface Audit {
  duplicates_dropped: number;
  missing_parents: number;
  /** Model and tool calls whose input was not exported. */
  missing_payloads: number;
  invalid_records: number;
  /** Trace records that no observation belongs to. */
  traces_without_spans: number;
  overlapping_token_rows: number;
  source_estimated_token_rows: number;
  left_out: { span_count: number; tokens: number; cost_usd: Usd };
  estimated: { call_count: number; cost_usd: Usd };
  unpriced_calls: number;
  unpriced_models: UnpricedModel[];
  /** The plain sum over distinct spans, as the source's dashboard shows it. */
  source_total_cost_usd: Usd;
  window_gaps: { from: string; to: string }[];
  file_warnings: { file: string; warning: string }[];
  /** The share of relevant spans that have each thing. Null where no span is relevant. */
  coverage: Record<"parent_links" | "status" | "cost" | "tokens" | "model" | "io_hashes", number | null>;
  redactions: { type: string; span_name: string; count: number }[];
  /** The above in sentences, leaving out what is in order. */
  notes: string[];
}

export interface MultiAgentComparison {
  workflow: string;
  basis: Basis;
  agent_count: number;
  trace_count: number;
  cost_usd: Usd;
  baseline_usd: Usd;
  overhead_usd: Usd;
}

export interface Report {
  report_id: string;
  project: string;
  generated_at: string;
  filter: Filter;
  summary: Summary;
  fixes: Fix[];
  issues: Issue[];
  cost_ledger: LedgerEntry[];
  /** How many entries each list leaves out. */
  omitted: { fixes: number; issues: number; cost_ledger: number };
  waterfall: WaterfallStep[];
  context: ContextShare[];
  multi_agent: MultiAgentComparison[];
  audit: Audit;
}
