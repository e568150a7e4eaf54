import { isObject, type JsonObject } from "../model/json.js";
import type { RunStep } from "../model/run-document.js";
import { type StepNotes, stepNotes } from "../model/run-notes.js";
import { attempt } from "./faults.js";
import { servedNotes } from "./fork/plan.js";
import { type RecordedCall, type Recording, scope, textOf } from "./recording.js";
import { snapshotObject } from "./snapshot.js";
import type { StepType } from "./types.js";

export interface Callable {
  execute(): unknown;
  usage?(result: unknown): unknown;
}

/** What a call gives when it is not executed. */
export interface Served {
  result?: unknown;
  error?: string | null;
  usage?: unknown;
  /** The steps that were recorded inside it, parents first. */
  inner?: { of: RunStep; steps: RunStep[] };
  notes: StepNotes;
}

/** The format keeps these results under a key. */
const RESULT_KEYS: Partial<Record<StepType, string>> = { retrieval: "results", memory_read: "value" };

function outputOf(type: StepType, result: unknown): unknown {
  const key = RESULT_KEYS[type];
  return key ? { [key]: result ?? null } : result;
}

export function resultOf(step: RunStep): unknown {
  if (stepNotes(step).returned_undefined) return undefined;
  const key = RESULT_KEYS[step.type];
  return key && isObject(step.output) ? step.output[key] : step.output;
}

function errorProperties(error: unknown): JsonObject | undefined {
  if (typeof error !== "object" || error === null) return undefined;
  return attempt("An error could not be read", () => {
    const { name, code, status, statusCode } = error as JsonObject;
    return snapshotObject({ name, code, status, statusCode });
  });
}

export async function runLive(
  recording: Recording,
  call: RecordedCall,
  callable: Callable,
  notes?: StepNotes,
): Promise<unknown> {
  const step = recording.begin(call);
  let result: unknown;
  try {
    result = await scope.run({ recording, stepId: step.id }, callable.execute);
  } catch (error) {
    const failed = { ...notes, duration_ms: recording.elapsedMs(step), thrown: errorProperties(error) };
    recording.finish(step, { error: textOf(error) || "error" }, failed);
    throw error;
  }
  const done = {
    ...notes,
    duration_ms: recording.elapsedMs(step),
    returned_undefined: result === undefined || undefined,
  };
  const usage = attempt("A call's usage could not be read", () => callable.usage?.(result));
  recording.finish(step, { output: outputOf(call.type, result), usage }, done);
  return result;
}

export function serve(
  recording: Recording | undefined,
  call: RecordedCall,
  served: Served,
  notes?: StepNotes,
): unknown {
  const { result, error = null, usage, inner } = served;
  if (recording) {
    const step = recording.begin(call);
    if (inner) copySteps(recording, inner.steps, new Map([[inner.of.step_id, step.id]]));
    const outcome = error === null ? { output: outputOf(call.type, result), usage } : { error };
    const returned_undefined = (error === null && result === undefined) || undefined;
    recording.finish(step, outcome, {
      ...notes,
      ...served.notes,
      duration_ms: recording.elapsedMs(step),
      returned_undefined,
    });
  }
  if (error !== null) throw Object.assign(new Error(error), served.notes.thrown);
  return structuredClone(result);
}

/** The calls inside a served one never happen, but the new run must still show them. */
function copySteps(recording: Recording, steps: readonly RunStep[], newIds: Map<string | null, string>): void {
  for (const step of steps) {
    const open = recording.begin(step, newIds.get(step.parent_step_id) ?? null);
    newIds.set(step.step_id, open.id);
    const outcome = { ...step, stateBefore: step.state_before, stateAfter: step.state_after };
    recording.finish(open, outcome, servedNotes(step));
  }
}
