import { join } from "node:path";
import type { RunHeader, RunStep } from "../../model/run-document.js";
import { type StepNotes, stepNotes } from "../../model/run-notes.js";

// What `fork` and the recorder in the agent's process tell each other, through a temporary folder.

/** Holds the folder's path. */
export const FORK_VARIABLE = "AGENTPROF_FORK";
/** Holds a patch that was given as an object. It may have secrets, so it is never written to disk. */
export const PATCH_VARIABLE = "AGENTPROF_FORK_PATCH";

export function forkFiles(folder: string): Record<"plan" | "claim" | "reached" | "stop", string> {
  return {
    plan: join(folder, "plan.json"),
    /** Holds the id of the new run. */
    claim: join(folder, "claim"),
    /** Exists once the agent has come to the fork point. */
    reached: join(folder, "reached"),
    stop: join(folder, "stop.json"),
  };
}

export interface PlannedStep {
  step: RunStep;
  /** `enter`: the fork point is inside this call, so it has to run. */
  role: "serve" | "enter" | "fork" | "after";
  /** The steps inside it, which the agent will not make if it is served. */
  inner: RunStep[];
}

export interface ForkPlan {
  root: string;
  parent: RunHeader;
  /** In the order in which they started. A replay has no `fork` step. */
  steps: PlannedStep[];
  allow: string[];
  /** Those that served results hold. */
  placeholders: string[];
  patchFile: string | null;
}

export function describeStep({ step_id, name }: RunStep): string {
  return name ? `${step_id} (${name})` : step_id;
}

/** The notes of a step that repeats this one without being executed. */
export function servedNotes(step: RunStep): StepNotes {
  const notes = stepNotes(step);
  const origin = notes.served ? {} : { executed_in: step.run_id, executed_as: step.step_id };
  return { ...notes, ...origin, duration_ms: 0, replays: step.step_id, served: "recording" };
}
