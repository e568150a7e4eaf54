import { getOrAdd } from "../../model/memo.js";
import { formatMoney, type Money } from "../../model/money.js";
import type { Example, ExampleSpan, Fix, Issue } from "../../model/report/report.js";
import type { Micros } from "../../model/span.js";
import { isoTime } from "../../model/time.js";
import type { Database } from "../../sinks/store/database.js";
import { readPreviews } from "../../sinks/store/imported/previews.js";
import { literal, literalList } from "../../sinks/store/sql.js";
import { issuesById } from "../issues.js";
import { plain } from "../plain.js";
import type { Scope } from "../scope.js";

/** The fixes after these get one example each. */
const FIXES_WITH_ALL_EXAMPLES = 10;
const MAX_SPANS = 30;
/** A long run is shown around this many of the issue's spans. */
const MAX_ANCHORS = 6;
const MAX_EVIDENCE = 3;
/** `max_evidence_chars` may be far larger than a page can hold. */
const MAX_PREVIEW_CHARS = 600;

interface WindowSpan extends Pick<ExampleSpan, "span_id" | "name" | "kind" | "start_ms" | "duration_ms" | "failed"> {
  issue_id: string;
  parent_id: string | null;
  cost_usd: Money | null;
  claimed_cost_usd: Money;
  run_start: Micros | null;
  run_spans: number;
  run_cost: Money | null;
}

function traceOf(issue: Issue): string {
  return issue.affected_traces[0] as string;
}

function involved(issue: Issue): Set<string> {
  return new Set([...issue.evidence.map(({ span_id }) => span_id), ...issue.affected_spans]);
}

/** For each issue, the run's first span, its anchors and their parents, and the spans nearest in time. */
async function readWindows(db: Database, issues: readonly Issue[]): Promise<Map<string, WindowSpan[]>> {
  const wanted = issues.map((issue) => {
    const anchors = [...involved(issue)].slice(0, MAX_ANCHORS);
    return `(${literal(issue.issue_id)}, ${literal(traceOf(issue))}, ${literalList(anchors)})`;
  });
  const rows = await db.all<WindowSpan>(`
    WITH wanted (issue_id, trace_id, anchor_ids) AS (VALUES ${wanted}),
    spans AS MATERIALIZED (
      SELECT trace_id, span_id, parent_id, name, kind, start_time, end_time, failed, cost_usd,
        row_number() OVER (PARTITION BY trace_id ORDER BY start_position, end_position DESC, span_id) AS place
      FROM analyzed_spans SEMI JOIN wanted USING (trace_id)),
    anchors AS (
      SELECT issue_id, trace_id, list(place) AS places, list(parent_id) AS parents
      FROM (SELECT issue_id, trace_id, unnest(anchor_ids) AS span_id FROM wanted) JOIN spans USING (trace_id, span_id)
      GROUP BY ALL),
    candidates AS (
      SELECT issue_id, trace_id, unnest(generate_series(anchor - ${MAX_SPANS}, anchor + ${MAX_SPANS})) AS place
      FROM (SELECT issue_id, trace_id, unnest(places) AS anchor FROM anchors)
      UNION SELECT issue_id, trace_id, 1 FROM anchors
      UNION SELECT issue_id, trace_id, place
      FROM (SELECT issue_id, trace_id, unnest(parents) AS span_id FROM anchors) JOIN spans USING (trace_id, span_id)),
    shown AS (
      SELECT issue_id, spans.* FROM candidates JOIN spans USING (trace_id, place) JOIN anchors USING (issue_id, trace_id)
      QUALIFY row_number() OVER (PARTITION BY issue_id ORDER BY place = 1 OR list_contains(parents, span_id) DESC,
        list_min([abs(place - anchor) FOR anchor IN places]), place) <= ${MAX_SPANS})
    SELECT issue_id, span_id, parent_id, s.name, kind, failed, s.cost_usd, coalesce(amount_usd, 0) AS claimed_cost_usd,
      (epoch_us(s.start_time) - epoch_us(t.start_time)) / 1000 AS start_ms,
      (epoch_us(s.end_time) - epoch_us(s.start_time)) / 1000 AS duration_ms,
      t.start_time AS run_start, t.span_count AS run_spans, t.cost_usd AS run_cost
    FROM shown s JOIN analyzed_traces t USING (trace_id) LEFT JOIN issue_claims USING (issue_id, trace_id, span_id)
    ORDER BY issue_id, place`);
  const windows = new Map<string, WindowSpan[]>();
  for (const row of rows) getOrAdd(windows, row.issue_id, () => []).push(row);
  return windows;
}

/** Puts each span under its parent, where that is shown. */
function inTreeOrder(rows: readonly WindowSpan[], marked: ReadonlySet<string>): ExampleSpan[] {
  const left = new Set(rows);
  const visit = (row: WindowSpan, depth: number): ExampleSpan[] => {
    if (!left.delete(row)) return [];
    const { span_id, name, kind, start_ms, duration_ms, cost_usd, claimed_cost_usd, failed } = row;
    const span = plain({ span_id, name, kind, depth, start_ms, duration_ms, cost_usd, claimed_cost_usd, failed });
    return [
      { ...span, marked: marked.has(span_id) || claimed_cost_usd > 0n },
      ...rows.filter(({ parent_id }) => parent_id === span_id).flatMap((child) => visit(child, depth + 1)),
    ];
  };
  const roots = rows.filter(({ parent_id }) => !rows.some(({ span_id }) => span_id === parent_id));
  // What the roots do not reach is a cycle of parents.
  return [...roots, ...rows].flatMap((row) => visit(row, 0));
}

function shortened(preview: string | null = null): string | null {
  return preview && preview.length > MAX_PREVIEW_CHARS
    ? `${preview.slice(0, MAX_PREVIEW_CHARS).toWellFormed()}…`
    : preview;
}

/** The largest issues of each fix, each in its run. */
export async function readExamples(scope: Scope, fixes: readonly Fix[]): Promise<Example[]> {
  const ids = fixes.flatMap(({ rank, example_issue_ids }) =>
    example_issue_ids.slice(0, rank <= FIXES_WITH_ALL_EXAMPLES ? undefined : 1),
  );
  if (ids.length === 0) return [];
  const issues = (await issuesById(scope, ids)).sort((a, b) => ids.indexOf(a.issue_id) - ids.indexOf(b.issue_id));
  const windows = await readWindows(scope.db, issues);
  const previews = await readPreviews(
    scope.db,
    issues.flatMap(({ evidence }) => evidence.slice(0, MAX_EVIDENCE)),
  );
  return issues.flatMap((issue) => {
    const rows = windows.get(issue.issue_id) ?? [];
    const [run] = rows;
    if (!run) return [];
    const evidence = issue.evidence.slice(0, MAX_EVIDENCE).map(({ trace_id, span_id, message }) => {
      const preview = previews.find((other) => other.trace_id === trace_id && other.span_id === span_id);
      return {
        span_id,
        message,
        input_preview: shortened(preview?.input_preview),
        output_preview: shortened(preview?.output_preview),
      };
    });
    return {
      issue_id: issue.issue_id,
      fix_id: issue.fix_id,
      trace_id: traceOf(issue),
      title: issue.title,
      started_at: isoTime(run.run_start),
      span_count: run.run_spans,
      cost_usd: run.run_cost === null ? null : formatMoney(run.run_cost),
      spans: inTreeOrder(rows, involved(issue)),
      evidence,
      omitted_evidence: issue.evidence.length - evidence.length,
    };
  });
}
