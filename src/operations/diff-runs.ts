import { formatMoney, money } from "../model/money.js";
import type { SpanStatus } from "../model/span.js";
import { runNotes } from "../record/notes.js";
import { among, type NamedFinding, nameFindings } from "../stages/fork/compare-findings.js";
import {
  type AlignedStep,
  alignSteps,
  type ComparedStep,
  countRetries,
  loadSteps,
} from "../stages/fork/compare-steps.js";
import { servedShare } from "../stages/fork/served-share.js";
import { clockTime } from "../stages/query/plain.js";
import type { Usd } from "../stages/report/model.js";
import type { Workspace } from "../workspace/workspace.js";
import { inspectRun } from "./inspect-run.js";

/** Cost, tokens and latency include what a fork's served steps took when they were executed. */
export interface RunMeasures {
  cost_usd: Usd | null;
  tokens: number;
  latency_ms: number | null;
  step_count: number;
  error_count: number;
  retry_count: number;
  finding_count: number;
}

export interface DiffSide extends RunMeasures {
  run_id: string;
  parent_run_id: string | null;
  status: SpanStatus;
  /** The part of `cost_usd` that this run did not pay again. */
  served_cost_usd: Usd | null;
}

export interface RunDiff {
  a: DiffSide;
  b: DiffSide;
  /** B less A. Null where either is unknown. */
  change: RunMeasures;
  first_divergence: AlignedStep | null;
  steps: AlignedStep[];
  findings: Record<"cured" | "introduced" | "remaining", NamedFinding[]>;
}

async function measure(
  workspace: Workspace,
  reference: string,
): Promise<{ side: DiffSide; steps: ComparedStep[]; findings: NamedFinding[] }> {
  const { stored, document, diagnosis } = await inspectRun(workspace, reference);
  const { db } = await workspace.store("read");
  const { trace } = stored;
  const steps = await loadSteps(db, stored, document);
  const served = await servedShare(db, steps);
  const isPriced = trace.cost_usd !== null || served.cost !== null;
  const isTimed = clockTime(trace.start_time) !== null;
  const side: DiffSide = {
    run_id: trace.trace_id,
    parent_run_id: runNotes(document.run).parent_run ?? null,
    status: trace.status,
    cost_usd: isPriced ? formatMoney((trace.cost_usd ?? 0n) + (served.cost ?? 0n)) : null,
    served_cost_usd: served.cost === null ? null : formatMoney(served.cost),
    tokens: trace.total_tokens + served.tokens,
    latency_ms: isTimed ? Math.round((trace.end_time - trace.start_time + served.micros) / 1000) : null,
    step_count: steps.length,
    error_count: steps.filter(({ span }) => span.failed).length,
    retry_count: countRetries(steps),
    finding_count: diagnosis.findings.length,
  };
  return { side, steps, findings: nameFindings(stored, diagnosis) };
}

function subtract(b: RunMeasures, a: RunMeasures): RunMeasures {
  return {
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : formatMoney(money(b.cost_usd) - money(a.cost_usd)),
    tokens: b.tokens - a.tokens,
    latency_ms: a.latency_ms === null || b.latency_ms === null ? null : b.latency_ms - a.latency_ms,
    step_count: b.step_count - a.step_count,
    error_count: b.error_count - a.error_count,
    retry_count: b.retry_count - a.retry_count,
    finding_count: b.finding_count - a.finding_count,
  };
}

/** Compares any two runs, whatever their sources. */
export async function diffRuns(workspace: Workspace, referenceA: string, referenceB: string): Promise<RunDiff> {
  const a = await measure(workspace, referenceA);
  const b = await measure(workspace, referenceB);
  const steps = alignSteps(a.steps, b.steps);
  const [isInA, isInB] = [among(a.findings), among(b.findings)];
  return {
    a: a.side,
    b: b.side,
    change: subtract(b.side, a.side),
    first_divergence: steps.find(({ change }) => change !== "same" && change !== "unknown") ?? null,
    steps,
    findings: {
      cured: a.findings.filter((finding) => !isInB(finding)),
      introduced: b.findings.filter((finding) => !isInA(finding)),
      remaining: b.findings.filter(isInA),
    },
  };
}
