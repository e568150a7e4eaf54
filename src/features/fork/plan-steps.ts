import { AgentProfError } from "../../model/errors.js";
import { formatList } from "../../model/format.js";
import type { RunDocument, RunStep } from "../../model/run-document.js";
import { runNotes, stepNotes } from "../../model/run-notes.js";
import { isDropped } from "../../record/fork/matcher.js";
import { type Patch, withValues } from "../../record/fork/patch.js";
import { describeStep, type PlannedStep } from "../../record/fork/plan.js";

/** By its id, or by its place in the run, counted from 1. */
export function findStep({ run, steps }: RunDocument, reference: string): RunStep {
  const step = steps.find(({ step_id }) => step_id === reference) ?? steps[Number(reference) - 1];
  if (step) return step;
  const known =
    steps.length > 0
      ? `Its steps are ${formatList(
          steps.map(({ step_id }) => step_id),
          8,
        )}.`
      : "It has none.";
  throw new AgentProfError("not_found", `${run.run_id} has no step ${reference}. ${known}`);
}

/** Gives each step its part in the fork. With no `forkStep`, all are served. */
export function planSteps(steps: readonly RunStep[], forkStep: RunStep | undefined): PlannedStep[] {
  const forkIndex = forkStep ? steps.indexOf(forkStep) : steps.length;
  // A parent starts before its children, so one pass backwards finds them all.
  const around = new Set([forkStep?.parent_step_id]);
  for (const step of steps.slice(0, forkIndex).reverse()) if (around.has(step.step_id)) around.add(step.parent_step_id);

  const planned: PlannedStep[] = [];
  const servedBy = new Map<string | null, PlannedStep>();
  steps.forEach((step, index) => {
    const role =
      index > forkIndex ? "after" : index === forkIndex ? "fork" : around.has(step.step_id) ? "enter" : "serve";
    const outer = servedBy.get(step.parent_step_id);
    const entry: PlannedStep = outer ?? { step, role, inner: [] };
    if (outer) outer.inner.push(step);
    else planned.push(entry);
    if (entry.role === "serve") servedBy.set(step.step_id, entry);
  });
  return planned;
}

function wasNotedByHand(step: RunStep): boolean {
  return stepNotes(step).duration_ms === undefined;
}

/** Refuses, before the agent starts, a fork that could not keep its promises. Returns warnings. */
export function checkPlan(
  { run }: RunDocument,
  planned: readonly PlannedStep[],
  patch: Patch,
  allow: readonly string[],
): string[] {
  const served = planned.filter(({ role }) => role === "serve").map(({ step }) => step);
  const empty = served.find((step) => isDropped(withValues(step, patch.values).output));
  if (empty) {
    throw new AgentProfError(
      "usage",
      `The result of ${describeStep(empty)} was not kept, so it cannot be served. Record the run again with payloads, ` +
        `ingest it with --keep-bodies, or give "${empty.step_id}/output" under "values" in a patch.`,
    );
  }
  if (!("agentprof" in run.metadata)) {
    return [
      "This run was not made by agentprof/record. Only calls that the agent now wraps can be served or held back.",
    ];
  }
  const unguarded = planned.find(
    ({ step }) => step.type === "tool_call" && wasNotedByHand(step) && !allow.includes(step.name ?? ""),
  );
  if (unguarded) {
    throw new AgentProfError(
      "usage",
      `${describeStep(unguarded.step)} was noted with toolCall, so nothing can keep it from running again. ` +
        `Wrap it with wrapTool and record the run again, or pass --allow ${unguarded.step.name}.`,
    );
  }
  const rerun = served.filter(wasNotedByHand).map(describeStep);
  const others = runNotes(run).hashed_with
    ? []
    : ["The run has no HMACs, so its inputs are compared as redacted text."];
  return rerun.length > 0 ? [`Not wrapped, and so executed again: ${formatList(rerun)}.`, ...others] : others;
}
