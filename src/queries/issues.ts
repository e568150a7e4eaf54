import type { Advice, Detail, Evidence, Level } from "../model/finding.js";
import { formatMoney, type Money } from "../model/money.js";
import type { Fix, Issue } from "../model/report/report.js";
import type { Micros } from "../model/span.js";
import { isoTime } from "../model/time.js";
import type { FindingRow } from "../sinks/store/derived/tables.js";
import { literalList, sumUsd } from "../sinks/store/sql.js";
import { analyzerOfKind } from "../stages/analyze/registry.js";
import type { Scope } from "./scope.js";

interface Amounts {
  wasted_cost_usd: Money;
  claimed_cost_usd: Money;
  potential_savings_usd: Money;
}

interface Seen {
  first_seen: Micros | null;
  last_seen: Micros | null;
}

type IssueRow = Omit<FindingRow, "saving_usd" | keyof Seen> & Amounts & Seen;

interface FixRow
  extends Amounts,
    Seen,
    Pick<Fix, "fix_id" | "rank" | "kind" | "agent" | "subject" | "basis" | "issue_count" | "affected_trace_count"> {
  severity: number;
  confidence: number;

  examples: string[];
}

const LEVELS: readonly Level[] = ["low", "medium", "high"];
const EXAMPLES = 3;

/** Largest first. The id settles ties, so that the order is the same on every run. */
const SIZE = "claimed_cost_usd + potential_savings_usd DESC, wasted_cost_usd DESC, issue_id";

export function adviseOn(row: Pick<IssueRow, "kind" | "agent" | "subject">, detail: Detail, issues: number): Advice {
  return analyzerOfKind(detail.detector ? "plugin" : row.kind).advise({
    agent: row.agent,
    subject: row.subject,
    issues,
    detail,
  });
}

function amounts(row: Amounts): Record<keyof Amounts, string> {
  return {
    wasted_cost_usd: formatMoney(row.wasted_cost_usd),
    claimed_cost_usd: formatMoney(row.claimed_cost_usd),
    potential_savings_usd: formatMoney(row.potential_savings_usd),
  };
}

function toIssue(row: IssueRow): Issue {
  const advice = adviseOn(row, JSON.parse(row.detail), 1);
  return {
    issue_id: row.issue_id,
    fix_id: row.fix_id,
    kind: row.kind,
    title: row.title,
    severity: row.severity,
    confidence: row.confidence,
    basis: row.basis,
    first_seen: isoTime(row.first_seen),
    last_seen: isoTime(row.last_seen),
    affected_traces: [row.trace_id],
    affected_spans: JSON.parse(row.span_ids),
    total_cost_usd: formatMoney(row.total_cost_usd),
    ...amounts(row),
    recommendation: advice.change,
    recommended_tests: advice.tests,
    evidence: (JSON.parse(row.evidence) as Evidence[]).map(({ spanId, type, message, attributes = {} }) => ({
      trace_id: row.trace_id,
      span_id: spanId,
      evidence_type: type,
      message,
      attributes,
    })),
  };
}

/** The largest issues first; or all of them, in no order, since they may be too many to sort. `where` is SQL. */
export async function* streamIssues(scope: Scope, where = "true", limit?: number): AsyncGenerator<Issue[]> {
  // Choosing on the narrow columns first saves reading the evidence of every issue.
  const chosen = limit
    ? `issue_id IN (SELECT issue_id FROM ${scope.issues} WHERE ${where} ORDER BY ${SIZE} LIMIT ${limit})`
    : where;
  const order = chosen === "true" ? "" : `ORDER BY ${SIZE}`;
  for await (const rows of scope.db.stream<IssueRow>(`FROM ${scope.issues} WHERE ${chosen} ${order}`))
    yield rows.map(toIssue);
}

export async function collect<T>(batches: AsyncIterable<T[]>): Promise<T[]> {
  const all: T[] = [];
  for await (const batch of batches) all.push(...batch);
  return all;
}

export function issuesById(scope: Scope, ids: readonly string[]): Promise<Issue[]> {
  return collect(streamIssues(scope, `issue_id IN (SELECT unnest(${literalList(ids)}))`));
}

/** Fixes ranked by dollars, with assumed amounts last. `where` may test `fix_id`, `kind` and `rank`. */
export async function readFixes(scope: Scope, where = "true", limit?: number): Promise<Fix[]> {
  const level = (column: string): string => `list_position(${literalList(LEVELS)}, ${column})`;
  const rows = await scope.db.all<FixRow>(`
    FROM (
      SELECT *, row_number() OVER (ORDER BY basis = 'assumed', claimed_cost_usd + potential_savings_usd DESC,
        wasted_cost_usd DESC, severity DESC, issue_count DESC, fix_id) AS rank
      FROM (
        SELECT fix_id, kind, agent, subject, min(basis) AS basis, count(*) AS issue_count,
          count(DISTINCT hash(trace_id)) AS affected_trace_count,
          max(${level("severity")}) AS severity, round(avg(${level("confidence")})) AS confidence,
          min(first_seen) AS first_seen, max(last_seen) AS last_seen,
          ${["wasted_cost_usd", "claimed_cost_usd", "potential_savings_usd"].map((column) => `${sumUsd(column)} AS ${column}`)},
          arg_min(i.issue_id, (-(i.claimed_cost_usd + i.potential_savings_usd), -i.wasted_cost_usd, i.issue_id), ${EXAMPLES}) AS examples
        FROM ${scope.issues} i GROUP BY fix_id, kind, agent, subject))
    WHERE ${where} ORDER BY rank ${limit ? `LIMIT ${limit}` : ""}`);
  if (rows.length === 0) return [];
  const details = await readDetails(scope, rows);
  return rows.map((row) => {
    const advice = adviseOn(row, details.get(row.fix_id) as Detail, row.issue_count);
    return {
      fix_id: row.fix_id,
      rank: row.rank,
      kind: row.kind,
      title: advice.title,
      agent: row.agent,
      subject: row.subject,
      severity: LEVELS[row.severity - 1] as Level,
      confidence: LEVELS[row.confidence - 1] as Level,
      basis: row.basis,
      issue_count: row.issue_count,
      affected_trace_count: row.affected_trace_count,
      first_seen: isoTime(row.first_seen),
      last_seen: isoTime(row.last_seen),
      ...amounts(row),
      cause: advice.cause,
      recommendation: advice.change,
      recommended_tests: advice.tests,
      arithmetic: advice.arithmetic,
      example_issue_ids: row.examples,
    };
  });
}

/** For each fix, the detail of its largest issue, with the sums of all. */
async function readDetails(scope: Scope, fixes: readonly FixRow[]): Promise<Map<string, Detail>> {
  const largest = await scope.db.all<{ fix_id: string; detail: string }>(`
    SELECT fix_id, detail FROM found_issues
    WHERE issue_id IN (SELECT unnest(${literalList(fixes.map(({ examples }) => examples[0] as string))}))`);
  const details = new Map(largest.map(({ fix_id, detail }) => [fix_id, JSON.parse(detail) as Detail]));
  const sums = await scope.db.all<{ fix_id: string; key: string; total: number }>(`
    SELECT fix_id, entry.key AS key, sum(entry.value) AS total
    FROM (
      SELECT fix_id, unnest(map_entries(from_json(detail, '{"sums": "MAP(VARCHAR, BIGINT)"}').sums)) AS entry
      FROM ${scope.issues} WHERE fix_id IN (SELECT unnest(${literalList([...details.keys()])})))
    GROUP BY ALL`);
  for (const { fix_id, key, total } of sums) Object.assign(details.get(fix_id)?.sums ?? {}, { [key]: total });
  return details;
}
