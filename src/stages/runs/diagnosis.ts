import type { Basis, Evidence, Finding, Level } from "../../model/finding.js";
import { formatMoney, type Money, money } from "../../model/money.js";
import type { Database } from "../../sinks/store/database.js";
import { literal } from "../../sinks/store/sql.js";
import type { FailureDetail } from "../analyze/failures/detector.js";
import { adviseOn } from "../query/issues.js";
import type { Usd } from "../report/model.js";
import { messageIndexOf, type StoredRun } from "./load.js";

/** The first seven keys are Agent Replay's. */
export interface RunFinding {
  failure_type: string;
  detector: string;
  message: string;
  step_id: string | null;
  evidence: Record<string, unknown>;
  confidence: number;
  severity: Level;
  /** Every step involved. */
  step_ids: string[];
  /** For a transcript, the message that holds the step. */
  message_index: number | null;
  /** The failure type and step of the finding that this one follows from. */
  caused_by: { failure_type: string; step_id: string | null } | null;
  recommendation: string | null;
  issue_id: string | null;
  basis: Basis | null;
  claimed_cost_usd: Usd;
  potential_savings_usd: Usd;
}

export interface Diagnosis {
  run_id: string;
  /** The run ended without an error and no known pattern was found. It may still have been wrong. */
  success: boolean;
  failure_types: string[];
  severity: Level;
  /** Replay from before this step. */
  suggested_replay_step: string | null;
  confidence: number;
  /** Ranked, with each consequence after its cause. */
  findings: RunFinding[];
  root_cause: RunFinding | null;
  /** What the run could have spent less on, with nothing having gone wrong. */
  waste: RunFinding[];
  status: "ok" | "error" | "unknown";
  warnings: string[];
}

/** These say that a run cost too much, not that it misbehaved. */
export const COST_KINDS: readonly string[] = ["cache_miss", "multi_agent_waste", "oversized_result", "unused_tools"];

const RANKS: Record<Level, number> = { low: 1, medium: 2, high: 3 };
const CONFIDENCES: Record<Level, number> = { low: 0.4, medium: 0.7, high: 0.9 };

/** A finding shown as the evidence of another that covers its steps. Both stay stored. */
const FOLDS_INTO: Partial<Record<string, string>> = { retry_loop: "excessive_retry", duplicate_call: "loop_detected" };

/** What each kind can follow from, where they have a step in common. */
const FOLLOWS_FROM: Partial<Record<string, readonly string[]>> = {
  retry_loop: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],
  excessive_retry: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],
  ignored_tool_result: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],
  final_answer_conflict: ["ignored_tool_result", "hallucinated_tool_argument", "permission_mismatch"],
  context_pollution: ["bad_retrieval"],
  unsafe_write_action: ["ignored_tool_result", "stale_memory", "permission_mismatch"],
};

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
  const time = ({ step_id }: RunFinding): number => byId.get(step_id ?? "")?.start_time ?? Number.POSITIVE_INFINITY;
  const byStep = new Map<string, RunFinding[]>();
  for (const finding of all) {
    const span = byId.get(finding.step_id ?? "");
    finding.message_index = span ? messageIndexOf(span) : null;
    for (const id of finding.step_ids) if (!byStep.get(id)?.push(finding)) byStep.set(id, [finding]);
  }
  const sharing = (finding: RunFinding, kinds: readonly (string | undefined)[]): RunFinding | undefined =>
    kinds.flatMap((kind) =>
      finding.step_ids.flatMap((id) => byStep.get(id)?.find(({ failure_type }) => failure_type === kind) ?? []),
    )[0];

  const shown = all.filter((finding) => {
    const cover = sharing(finding, [FOLDS_INTO[finding.failure_type]]);
    if (cover) fold(finding, cover);
    return !cover && !COST_KINDS.includes(finding.failure_type);
  });
  const origins = new Map<RunFinding, RunFinding>();
  const originOf = (finding: RunFinding): RunFinding => {
    const cause = sharing(finding, FOLLOWS_FROM[finding.failure_type] ?? []);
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
    waste: all.filter(({ failure_type }) => COST_KINDS.includes(failure_type)),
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
