import type { Fix, Issue, Usd } from "./report.js";

/** What one issue says of one span's cost. */
export interface ClaimLine {
  span_id: string;
  name: string;
  span_cost_usd: Usd;
  /** PayloadSummary alone. */
  wasted_cost_usd: Usd;
  claimed_cost_usd: Usd;
}

export interface ExplainedIssue extends Issue {
  cause: string;
  arithmetic: string;
  claims: ClaimLine[];
  previews: SpanPreview[];
}

export interface Explanation {
  /** What was asked about. */
  target: "fix" | "issue";
  fix: Fix;
  /** The issue asked about, or the largest issues of the fix. */
  issues: ExplainedIssue[];
}

export interface SpanPreview {
  trace_id: string;
  span_id: string;
  name: string;
  input_preview: string | null;
  output_preview: string | null;
}
