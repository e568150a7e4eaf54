import { distinctSpans } from "../../stages/normalize/duplicates.js";
import { DERIVED_TABLES } from "./derived-tables.js";
import { BODIES, CONTEXT_COLUMNS, IMPORTED_TABLES, IMPORTS } from "./raw-tables.js";
import { createTableSql } from "./table.js";

export const STORE_FORMAT = 1;

/** The rows of an imported table that count: those of files read to their end. */
export function completeRows(table: string): string {
  return `(SELECT * FROM ${table} WHERE import_id NOT IN (SELECT import_id FROM imports WHERE NOT complete))`;
}

const latestContext = Object.keys(CONTEXT_COLUMNS).map(
  (column) => `arg_max(${column}, (coalesce(updated_at, 'epoch'), ${column})) AS ${column}`,
);

const VIEWS: Record<string, string> = {
  raw_spans: distinctSpans(completeRows("imported_spans")),

  raw_traces: `
    SELECT trace_id, max(updated_at) AS updated_at, ${latestContext.join(", ")}
    FROM ${completeRows("imported_traces")} GROUP BY trace_id`,

  // A score from a column has no id, and repeats on every row of its trace.
  scores: `
    SELECT trace_id, span_id, score_id, name, value, label FROM ${completeRows("imported_scores")}
    QUALIFY (score_id IS NOT NULL OR count(score_id) OVER (PARTITION BY trace_id, name) = 0)
      AND row_number() OVER (
        PARTITION BY trace_id, coalesce(score_id, concat_ws(' ', name, value, label))
        ORDER BY updated_at DESC NULLS LAST, value, label) = 1`,

  normalized_traces: `
    SELECT t.*, s.scores FROM counted_traces t LEFT JOIN (
      SELECT trace_id, list({name: name, value: value, label: label} ORDER BY name, value, label) AS scores
      FROM scores GROUP BY trace_id) s USING (trace_id)`,

  normalized_spans: `
    SELECT s.*, t.name AS trace_name, t.user_hash, t.session_hash, t.environment, t.release, t.tags, t.scores
    FROM counted_spans s JOIN normalized_traces t USING (trace_id)`,

  issues: `
    SELECT f.* EXCLUDE (saving_usd, overhead_fraction, overhead_baseline_usd), a.claimed_cost_usd, a.potential_savings_usd
    FROM findings f JOIN issue_amounts a USING (issue_id)`,

  issue_evidence: `
    SELECT issue_id, trace_id, e->>'spanId' AS span_id, e->>'type' AS evidence_type, e->>'message' AS message,
      coalesce(e->'attributes', '{}') AS attributes
    FROM (SELECT issue_id, trace_id, unnest(evidence::JSON[]) AS e FROM issues)`,

  cost_ledger: `
    SELECT trace_id, span_id, NULL::VARCHAR AS issue_id,
      CASE status WHEN 'ok' THEN 'successful' WHEN 'error' THEN 'failed' ELSE 'unknown' END || '_span_cost' AS cost_type,
      cost_usd AS amount_usd, cost_basis || '_span_cost' AS attribution_method,
      CASE cost_basis WHEN 'reported' THEN 'high' ELSE 'medium' END AS confidence
    FROM counted_spans WHERE cost_usd IS NOT NULL
    UNION ALL
    SELECT c.trace_id, c.span_id, issue_id,
      CASE f.kind WHEN 'retry_loop' THEN 'wasted_retry_cost' WHEN 'multi_agent_waste' THEN 'estimated_multi_agent_overhead'
        ELSE 'wasted_' || f.kind || '_cost' END,
      c.amount_usd, f.basis, f.confidence
    FROM claims c JOIN findings f USING (issue_id)`,
};

export function createSchemaSql(): string {
  return [
    "CREATE TABLE agentprof_state (key VARCHAR, value VARCHAR)",
    `INSERT INTO agentprof_state VALUES ('format', '${STORE_FORMAT}')`,
    ...[IMPORTS, ...IMPORTED_TABLES, BODIES, ...DERIVED_TABLES].map(createTableSql),
    "CREATE TABLE claims (issue_id VARCHAR, trace_id VARCHAR, span_id VARCHAR, amount_usd DECIMAL(18,12))",
    "CREATE TABLE issue_amounts (issue_id VARCHAR, claimed_cost_usd DECIMAL(18,12), potential_savings_usd DECIMAL(18,12))",
    "CREATE TABLE reports (report_id VARCHAR, project VARCHAR, generated_at TIMESTAMP, summary VARCHAR, files VARCHAR)",
    ...Object.entries(VIEWS).map(([name, query]) => `CREATE VIEW ${name} AS ${query}`),
  ].join(";\n");
}
