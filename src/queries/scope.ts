import type { Database } from "../sinks/store/database.js";
import { literal } from "../sinks/store/sql.js";
import type { Filter } from "./filter.js";
import { parseMoment, pickFilter } from "./filter.js";

/** The part of the store that a filter selects. Each field but `db` and `filter` is SQL to put after FROM. */
export interface Scope {
  db: Database;
  filter: Filter;
  traces: string;
  spans: string;
  context: string;
  claims: string;
  ledger: string;
  issues: string;
}

export function isNamed(column: string, value: string): string {
  return `lower(${column}) = lower(${literal(value.normalize())})`;
}

function where(view: string, ...conditions: (string | false)[]): string {
  const given = conditions.filter(Boolean);
  return given.length === 0 ? view : `(FROM ${view} WHERE ${given.join(" AND ")})`;
}

export function scopeOf(db: Database, given: Filter = {}): Scope {
  const filter = pickFilter(given);
  const { since, until, agent } = filter;
  const ofAgent = agent !== undefined && isNamed("agent", agent);
  // By position, so that `--until X` and `--since X` divide all runs between them: one with no clock counts as earliest.
  const traces = where(
    "analyzed_traces",
    since !== undefined && `start_position >= ${parseMoment(since, "--since")}`,
    until !== undefined && `start_position < ${parseMoment(until, "--until")}`,
    ...(["environment", "release", "source"] as const).map(
      (column) => filter[column] !== undefined && isNamed(column, filter[column]),
    ),
    ofAgent && `trace_id IN (SELECT trace_id FROM analyzed_spans WHERE ${ofAgent})`,
  );
  const inTraces = Object.keys(filter).length > 0 && `trace_id IN (SELECT trace_id FROM ${traces})`;
  const spans = where("analyzed_spans", inTraces, ofAgent);
  const onSpans = ofAgent ? `(trace_id, span_id) IN (SELECT (trace_id, span_id) FROM ${spans})` : inTraces;
  const claims = where("issue_claims", onSpans);
  const issues = ofAgent
    ? `(SELECT issues.* REPLACE (coalesce(usd, 0) AS claimed_cost_usd)
        FROM issues LEFT JOIN (SELECT issue_id, sum(amount_usd) AS usd FROM ${claims} GROUP BY ALL) USING (issue_id)
        WHERE ${inTraces} AND (${ofAgent} OR usd > 0))`
    : where("issues", inTraces);
  const context = where("context_costs", inTraces, ofAgent);
  return { db, filter, traces, spans, context, claims, ledger: where("cost_ledger", onSpans), issues };
}
