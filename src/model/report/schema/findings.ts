import { z } from "zod";
import { basis, count, level, text, texts, timeIfKnown, usd } from "./values.js";

const amounts = {
  wasted_cost_usd: usd.describe("PayloadSummary alone."),
  claimed_cost_usd: usd.describe("After overlaps with other issues. Totals sum these."),
  potential_savings_usd: usd.describe("A saving that would change what the model sees, so it is not waste."),
};
const rating = { severity: level, confidence: level, basis, first_seen: timeIfKnown, last_seen: timeIfKnown };
const remedy = { recommendation: text, recommended_tests: texts };

export const evidence = z.object({
  trace_id: text,
  span_id: text,
  evidence_type: text,
  message: text,
  attributes: z.record(text, z.union([text, texts, z.number(), z.boolean(), z.null()])),
});

export const issue = z
  .object({
    issue_id: text,
    fix_id: text,
    kind: text,
    title: text,
    ...rating,
    affected_traces: texts,
    affected_spans: texts,
    total_cost_usd: usd,
    ...amounts,
    ...remedy,
    evidence: z.array(evidence),
  })
  .describe("One occurrence of a problem.");

export const fix = z
  .object({
    fix_id: text,
    rank: count,
    kind: text,
    title: text,
    agent: text,
    subject: text,
    ...rating,
    issue_count: count,
    affected_trace_count: count,
    ...amounts,
    cause: text,
    ...remedy,
    arithmetic: text.describe("How the dollars were worked out."),
    example_issue_ids: texts.describe("Its largest issues."),
  })
  .describe("All issues with one cause. Its words mark names with backticks.");

export const kindTotal = z.object({ kind: text, issue_count: count, affected_trace_count: count, ...amounts });

export const multiAgentComparison = z.object({
  workflow: text,
  basis,
  agent_count: count,
  trace_count: count,
  cost_usd: usd,
  baseline_usd: usd.describe("What the same runs would cost with one agent."),
  overhead_usd: usd,
});

export const exampleSpan = z.object({
  span_id: text,
  name: text,
  kind: text,
  depth: count.describe("How many of its ancestors are listed."),
  start_ms: z.number().nullable().describe("From the start of the run. Null if it has no clock."),
  duration_ms: z.number().nullable().describe("Null if it never ended, or its run has no clock."),
  cost_usd: usd.nullable(),
  claimed_cost_usd: usd.describe("The part of its cost that this issue claims."),
  failed: z.boolean(),
  marked: z.boolean().describe("The issue involves this span."),
});

export const example = z
  .object({
    issue_id: text,
    fix_id: text,
    trace_id: text,
    title: text,
    started_at: timeIfKnown,
    span_count: count,
    cost_usd: usd.nullable().describe("Of the whole run."),
    spans: z.array(exampleSpan).describe("Parents before children. Of a long run, those around the marked spans."),
    evidence: z.array(
      z.object({ span_id: text, message: text, input_preview: text.nullable(), output_preview: text.nullable() }),
    ),
    omitted_evidence: count,
  })
  .describe("An issue in its run.");
