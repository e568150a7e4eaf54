import type { Basis, Evidence, Finding, Level } from "../../model/finding.js";
import { getOrAdd } from "../../model/memo.js";
import { formatMoney, type Money, money } from "../../model/money.js";
import type { Diagnosis, RunFinding } from "../../model/runs/diagnosis.js";
import type { StoredRun } from "../../model/runs/stored-run.js";
import type { Database } from "../../sinks/store/database.js";
import { literal } from "../../sinks/store/sql.js";
import type { FailureDetail } from "../../stages/analyze/failures/pattern.js";
import { analyzerOfKind, kindsOf } from "../../stages/analyze/registry.js";
import { adviseOn } from "../issues.js";
import { messageIndexOf } from "./load.js";

const SAVING_KINDS = kindsOf("saving");

const RANKS: Record<Level, number> = { low: 1, medium: 2, high: 3 };
const CONFIDENCES: Record<Level, number> = { low: 0.4, medium: 0.7, high: 0.9 };

type Source = Pick<
  Finding,
  "agent" | "subject" | "title" | "severity" | "confidence" | "spanIds" | "evidence" | "detail"
> & { kind: string };

export function toRunFinding(
  source: Source,
  stored?: { issue_id: string; basis: Basis; claimed: Money; potential: Money },
): RunFinding {
  const detail = source.detail as Partial<FailureDetail> & { detector?: string; confidence?: number };
  const describe = ({ spanId, message }: Evidence) => ({ step_id: spanId, message });
  return {
    failure_type: source.kind,
    detector: detail.detector ?? source.kind,
    message: detail.message ?? `${source.title}.`,
    step_id: source.spanIds[0] ?? null,
    evidence: detail.facts ?? { steps: source.evidence.map(describe) },
    confidence: detail.confidence ?? CONFIDENCES[source.confidence],
    severity: source.severity,
    step_ids: [...source.spanIds, ...(detail.related ?? [])],
    message_index: null,
    caused_by: null,
    recommendation: detail.detector ? null : adviseOn(source, source.detail, 1).change,
    issue_id: stored?.issue_id ?? null,
    basis: stored?.basis ?? null,
    claimed_cost_usd: formatMoney(stored?.claimed ?? 0n),
    potential_savings_usd: formatMoney(stored?.potential ?? 0n),
  };
}

/** `rows` is `issues`, or a query of that shape. */
export async function readRunFindings(db: Database, traceId: string, rows = "issues"): Promise<RunFinding[]> {
  type Row = Omit<Source, "spanIds" | "evidence" | "detail"> &
    Record<"issue_id" | "span_ids" | "evidence" | "detail", string> & {
      basis: Basis;
      claimed: Money;
      potential: Money;
    };
  const found = await db.all<Row>(`
    SELECT *, claimed_cost_usd AS claimed, potential_savings_usd AS potential FROM ${rows} WHERE trace_id = ${literal(traceId)} ORDER BY issue_id`);
  return found.map((row) =>
    toRunFinding(
      { ...row, spanIds: JSON.parse(row.span_ids), evidence: JSON.parse(row.evidence), detail: JSON.parse(row.detail) },
      row,
    ),
  );
}

export function diagnose({ trace, spans }: StoredRun, all: readonly RunFinding[], warnings: string[] = []): Diagnosis {
  const byId = new Map(spans.map((span) => [span.span_id, span]));
  const time = ({ step_id }: RunFinding): number => byId.get(step_id ?? "")?.start_position ?? Number.POSITIVE_INFINITY;
  const byStep = new Map<string, RunFinding[]>();
  for (const finding of all) {
    const span = byId.get(finding.step_id ?? "");
    finding.message_index = span ? messageIndexOf(span) : null;
    for (const id of finding.step_ids) getOrAdd(byStep, id, () => []).push(finding);
  }
  const sharing = (finding: RunFinding, kinds: readonly (string | undefined)[]): RunFinding | undefined =>
    kinds.flatMap((kind) =>
      finding.step_ids.flatMap((id) => byStep.get(id)?.find(({ failure_type }) => failure_type === kind) ?? []),
    )[0];

  const shown = all.filter((finding) => {
    const cover = sharing(finding, [analyzerOfKind(finding.failure_type).foldsInto]);
    if (cover) fold(finding, cover);
    return !cover && !SAVING_KINDS.includes(finding.failure_type);
  });
  const origins = new Map<RunFinding, RunFinding>();
  const originOf = (finding: RunFinding): RunFinding => {
    const cause = sharing(finding, analyzerOfKind(finding.failure_type).followsFrom ?? []);
    if (cause) finding.caused_by = { failure_type: cause.failure_type, step_id: cause.step_id };
    return cause ? originOf(cause) : finding;
  };
  // A cause is as grave as the worst that came of it.
  const gravity = new Map<RunFinding, number>();
  for (const finding of shown) {
    const origin = originOf(finding);
    origins.set(finding, origin);
    gravity.set(origin, Math.max(gravity.get(origin) ?? 0, RANKS[finding.severity]));
  }
  const causes = [...gravity.keys()].sort(
    (a, b) => (gravity.get(b) ?? 0) - (gravity.get(a) ?? 0) || time(a) - time(b) || b.confidence - a.confidence,
  );
  const place = new Map(causes.map((cause, index) => [cause, index]));
  const order = (finding: RunFinding): number =>
    2 * (place.get(origins.get(finding) as RunFinding) ?? 0) + Number(finding.caused_by !== null);
  const findings = shown.sort((a, b) => order(a) - order(b) || time(a) - time(b));

  return {
    run_id: trace.trace_id,
    success: trace.status === "ok" && findings.length === 0,
    failure_types: [...new Set(findings.map(({ failure_type }) => failure_type))],
    severity: findings.reduce<Level>(
      (worst, { severity }) => (RANKS[severity] > RANKS[worst] ? severity : worst),
      "low",
    ),
    suggested_replay_step: findings.find(({ step_id }) => step_id !== null)?.step_id ?? null,
    confidence: findings.reduce((most, { confidence }) => Math.max(most, confidence), 0),
    findings,
    root_cause: findings[0] ?? null,
    waste: all.filter(({ failure_type }) => SAVING_KINDS.includes(failure_type)),
    status: trace.status,
    warnings,
  };
}

function fold({ failure_type, message, step_ids, issue_id, claimed_cost_usd }: RunFinding, cover: RunFinding): void {
  const folded = (cover.evidence[failure_type] ?? []) as unknown[];
  folded.push({ issue_id, message, step_ids });
  cover.evidence = { ...cover.evidence, [failure_type]: folded };
  cover.claimed_cost_usd = formatMoney(money(cover.claimed_cost_usd) + money(claimed_cost_usd));
}
