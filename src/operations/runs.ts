import { AgentProfError } from "../model/errors.js";
import type { Level } from "../model/finding.js";
import { formatMoney, type Money } from "../model/money.js";
import type { SpanKind, SpanStatus } from "../model/span.js";
import type { Database } from "../sinks/store/database.js";
import type { CountedTraceRow } from "../sinks/store/derived-tables.js";
import { literal, literalList } from "../sinks/store/sql.js";
import type { Access, Store } from "../sinks/store/store.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { clockTime } from "../stages/query/plain.js";
import { readPreviews } from "../stages/query/previews.js";
import { applyScope, type Filter } from "../stages/query/scope.js";
import type { Usd } from "../stages/report/model.js";
import { COST_KINDS, type Diagnosis, diagnose, readRunFindings } from "../stages/runs/diagnosis.js";
import { loadRun, messageIndexOf } from "../stages/runs/load.js";
import { resolveRun } from "../stages/runs/resolve.js";
import { RUN_SORTS, type RunSort } from "../stages/runs/sorts.js";
import type { Workspace } from "../workspace/workspace.js";
import { everyAnalyzer } from "./analysis.js";

/** A run is never shown as free of findings just because nobody looked. */
export async function analyzedStore(workspace: Workspace, access: Access = "read"): Promise<Store> {
  return freshStore(workspace, access, {}, everyAnalyzer());
}

export interface RunSummary {
  run_id: string;
  agent_name: string;
  source: string;
  status: SpanStatus;
  started_at: string | null;
  latency_ms: number | null;
  span_count: number;
  error_count: number;
  tokens: number;
  cost_usd: Usd | null;
  task: string | null;
}

function summarize(trace: CountedTraceRow, task: string | null): RunSummary {
  const started_at = clockTime(trace.start_time);
  return {
    run_id: trace.trace_id,
    agent_name: trace.name,
    source: trace.source,
    status: trace.status,
    started_at,
    latency_ms: started_at === null ? null : Math.round((trace.end_time - trace.start_time) / 1000),
    span_count: trace.span_count,
    error_count: trace.error_count,
    tokens: trace.total_tokens,
    cost_usd: trace.cost_usd === null ? null : formatMoney(trace.cost_usd),
    task,
  };
}

export interface ListOptions extends Filter {
  limit?: number;
  sort?: RunSort;
  status?: SpanStatus;
  /** Only runs with an issue of this kind. */
  kind?: string;
}

export interface ListedRun extends RunSummary {
  waste_usd: Usd;
  finding_count: number;
}

function checkLimit(limit: number): number {
  if (Number.isSafeInteger(limit) && limit > 0) return limit;
  throw new AgentProfError("usage", "--limit must be a whole number from 1 up.");
}

export async function listRuns(
  workspace: Workspace,
  options: ListOptions = {},
): Promise<{ runs: ListedRun[]; omitted: number }> {
  const { limit = 50, sort = "start", status, kind } = options;
  const { db } = await analyzedStore(workspace);
  await applyScope(db, options);
  const rows = await db.all<CountedTraceRow & { waste: Money; findings: number; matches: number }>(`
    SELECT t.*, coalesce(waste, 0)::DECIMAL(38,12) AS waste, coalesce(findings, 0) AS findings, count(*) OVER () AS matches
    FROM scope_traces t LEFT JOIN (
      SELECT trace_id, sum(claimed_cost_usd) AS waste, count(*) AS findings, bool_or(kind = ${literal(kind ?? "")}) AS has_kind
      FROM scope_issues GROUP BY trace_id) USING (trace_id)
    WHERE ${status ? `status = ${literal(status)}` : "true"} AND ${kind ? "has_kind" : "true"}
    ORDER BY ${RUN_SORTS[sort]} DESC NULLS LAST, start_time DESC, trace_id LIMIT ${checkLimit(limit)}`);
  const previews = await readPreviews(
    db,
    rows.map(({ trace_id, root_span_id }) => ({ trace_id, span_id: root_span_id })),
  );
  const tasks = new Map(
    previews.map(({ trace_id, span_id, input_preview }) => [`${trace_id} ${span_id}`, input_preview]),
  );
  const runs = rows.map((row) => ({
    ...summarize(row, tasks.get(`${row.trace_id} ${row.root_span_id}`) ?? null),
    waste_usd: formatMoney(row.waste),
    finding_count: row.findings,
  }));
  return { runs, omitted: (rows[0]?.matches ?? 0) - runs.length };
}

export interface ShownSpan {
  span_id: string;
  parent_id: string | null;
  depth: number;
  /** Whether it is the last child of its parent. */
  is_last: boolean;
  kind: SpanKind;
  name: string;
  model: string | null;
  offset_ms: number;
  duration_ms: number | null;
  tokens: number;
  cost_usd: Usd | null;
  cost_estimated: boolean;
  error: string | null;
  message_index: number | null;
  input_preview: string | null;
  output_preview: string | null;
}

export interface ShownRun {
  run: RunSummary;
  /** Depth first. */
  spans: ShownSpan[];
  diagnosis: Diagnosis;
}

export async function showRun(workspace: Workspace, reference?: string): Promise<ShownRun> {
  const { db } = await analyzedStore(workspace);
  const stored = await loadRun(db, await resolveRun(db, reference));
  const { trace } = stored;
  const spans = stored.spans.map(
    (span): ShownSpan => ({
      span_id: span.span_id,
      parent_id: span.parent_id,
      depth: span.depth,
      is_last: span.isLast,
      kind: span.kind,
      name: span.name,
      model: span.model,
      offset_ms: (span.start_time - trace.start_time) / 1000,
      duration_ms: span.end_time === null ? null : (span.end_time - span.start_time) / 1000,
      tokens: span.total_tokens,
      cost_usd: span.cost_usd === null ? null : formatMoney(span.cost_usd),
      cost_estimated: span.cost_basis === "estimated",
      error: span.failed ? (span.status_message ?? "") : null,
      message_index: messageIndexOf(span),
      input_preview: span.input_preview,
      output_preview: span.output_preview,
    }),
  );
  const task = spans.find(({ span_id }) => span_id === trace.root_span_id)?.input_preview ?? null;
  return { run: summarize(trace, task), spans, diagnosis: diagnose(stored, await readRunFindings(db, trace.trace_id)) };
}

/** The keys are Agent Replay's. A run is successful if it ended without an error and has no finding. */
export interface RunStats {
  total_runs: number;
  successful_runs: number;
  failed_runs: number;
  success_rate: number;
  failure_type_counts: Record<string, number>;
  severity_counts: Partial<Record<Level, number>>;
}

export async function runStats(workspace: Workspace, options: Filter & { limit?: number } = {}): Promise<RunStats> {
  const { db } = await analyzedStore(workspace);
  await applyScope(db, options);
  const tables = `
    WITH runs AS (SELECT trace_id, status FROM scope_traces ORDER BY start_time DESC, trace_id LIMIT ${checkLimit(options.limit ?? 200)}),
    found AS (SELECT trace_id, kind, severity FROM scope_issues SEMI JOIN runs USING (trace_id) WHERE NOT list_contains(${literalList(COST_KINDS)}, kind))`;
  const { total, successful } = await db.one<{ total: number; successful: number }>(`
    ${tables} SELECT count(*) AS total, count(*) FILTER (status = 'ok' AND trace_id NOT IN (SELECT trace_id FROM found)) AS successful FROM runs`);
  const worst =
    "SELECT arg_max(severity, list_position(['low', 'medium', 'high'], severity)) AS key FROM found GROUP BY trace_id";
  return {
    total_runs: total,
    successful_runs: successful,
    failed_runs: total - successful,
    success_rate: total > 0 ? Number((successful / total).toFixed(4)) : 0,
    failure_type_counts: await countBy(db, tables, "SELECT DISTINCT trace_id, kind AS key FROM found"),
    severity_counts: await countBy(db, tables, worst),
  };
}

async function countBy(db: Database, tables: string, rows: string): Promise<Record<string, number>> {
  const counts = await db.all<{ key: string; runs: number }>(
    `${tables} SELECT key, count(*) AS runs FROM (${rows}) GROUP BY key ORDER BY runs DESC, key`,
  );
  return Object.fromEntries(counts.map(({ key, runs }) => [key, runs]));
}
