import type { Level } from "../../model/finding.js";
import { toDollars } from "../../model/money.js";
import type { SpanKind } from "../../model/span.js";
import type { Trace } from "../../model/trace.js";

// What a plugin sees. It is kept small and apart from the analyzers' own types, because it must stay stable.

export interface RunView {
  readonly run_id: string;
  readonly name: string;
  readonly agents: readonly string[];
  readonly status: "ok" | "error" | "unknown";
}

export interface StepView {
  readonly step_id: string;
  readonly parent_step_id: string | null;
  readonly kind: SpanKind;
  readonly name: string;
  readonly agent: string;
  readonly model: string | null;
  /** Milliseconds since 1970. In a run with no clock it is near zero, and gives only the order. */
  readonly start: number;
  readonly duration_ms: number;
  /** The redacted message, which may be empty. Null if the step did not fail. */
  readonly error: string | null;
  /** Whether a tool only reads. Null when that cannot be told. */
  readonly effect: "read" | "write" | null;
  readonly tokens: number;
  readonly cost_usd: number | null;
  /** Equal for equal payloads. Null when the payload was not exported. */
  readonly input_hash: string | null;
  readonly output_hash: string | null;
  /** The top-level keys of the input. */
  readonly input_keys: readonly string[];
  /** Redacted and cut. Null when previews are off. */
  readonly input_preview: string | null;
  readonly output_preview: string | null;
}

export interface DetectorFinding {
  /** Default: the detector's name. */
  failure_type?: string;
  message: string;
  step_id?: string | null;
  /** Default: medium. */
  severity?: Level;
  /** From 0 to 1. Default: 0.5. */
  confidence?: number;
  evidence?: Record<string, unknown>;
}

export interface Detector {
  name: string;
  /** `steps` are the run's spans in time order, its root among them. */
  detect: (run: RunView, steps: readonly StepView[]) => DetectorFinding[] | null | undefined;
}

export function viewRun(trace: Trace): { run: RunView; steps: readonly StepView[] } {
  const steps = trace.steps.map(
    (step): StepView => ({
      step_id: step.id,
      parent_step_id: step.parentId,
      kind: step.isTool && step.kind !== "retrieval" ? "tool" : step.kind,
      name: step.name,
      agent: step.agent,
      model: step.model,
      start: step.start / 1000,
      duration_ms: (step.end - step.start) / 1000,
      error: step.failed || step.status === "error" ? (step.message ?? "") : null,
      effect: step.input.effect ?? null,
      tokens: step.usage?.total ?? 0,
      cost_usd: step.cost === null ? null : toDollars(step.cost),
      input_hash: step.inputHash,
      output_hash: step.outputHash,
      input_keys: typeof step.input.shape === "object" ? Object.keys(step.input.shape) : [],
      input_preview: step.previews?.input ?? null,
      output_preview: step.previews?.output ?? null,
    }),
  );
  // Frozen, so that one detector cannot change what the next sees.
  const run = Object.freeze({
    run_id: trace.id,
    name: trace.name,
    agents: [...trace.agents],
    status: trace.root.status,
  });
  return { run, steps: Object.freeze(steps.map((step) => Object.freeze(step))) };
}
