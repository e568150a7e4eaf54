import { readFileSync } from "node:fs";
import * as z from "zod";
import { AgentProfError, describeSystemError } from "../../model/errors.js";
import { formatList } from "../../model/format.js";
import { tryParseJson } from "../../model/json.js";
import type { RunStep, StepType } from "../../model/run-document.js";
import { isPlaceholderKey, type Patch, STEP_PATCH_KEYS } from "../../record/fork/patch.js";
import { describeStep } from "../../record/fork/plan.js";
import { locate } from "../../record/pointer.js";

const anything = z.unknown().optional();
const text = z.string().min(1).optional();
const map = z.record(z.string(), z.unknown()).optional();
const schema = z.strictObject({
  result: anything,
  error: text,
  input: anything,
  prompt: anything,
  system: text,
  model: text,
  value: anything,
  mocks: map,
  values: map,
});

/** Beside `result` and `error`, which any step takes. */
const KEYS_BY_TYPE: Record<StepType, readonly (keyof Patch)[]> = {
  llm_call: ["prompt", "system", "model"],
  tool_call: ["input"],
  retrieval: ["input"],
  memory_read: ["value"],
  memory_write: ["value"],
};

function refuse(problem: string): never {
  throw new AgentProfError("usage", `The patch ${problem}`);
}

export function readPatchFile(path: string): unknown {
  try {
    return tryParseJson(readFileSync(path, "utf8")) ?? refuse(`in ${path} is not a JSON object.`);
  } catch (error) {
    throw new AgentProfError("usage", `${path}: ${describeSystemError(error)}`);
  }
}

/** A patch that would silently do nothing is refused. A replay has no `forkStep`. */
export function checkPatch(value: unknown, steps: readonly RunStep[], forkStep: RunStep | undefined): Patch {
  const parsed = schema.safeParse(value);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
    refuse(`is invalid. ${problems.join("; ")}. Its keys are ${Object.keys(schema.shape).join(", ")}.`);
  }
  const patch: Patch = parsed.data;
  const keys = STEP_PATCH_KEYS.filter((key) => patch[key] !== undefined);
  if (!forkStep && (keys.length > 0 || patch.mocks))
    refuse('of a replay can only give "values". Use `agentprof fork`.');
  if (forkStep) {
    const fitting = ["result", "error", ...KEYS_BY_TYPE[forkStep.type]];
    const misfit = keys.find((key) => !fitting.includes(key));
    if (misfit) refuse(`has "${misfit}", but ${describeStep(forkStep)} takes only ${formatList(fitting)}.`);
    if (keys.length > 1 && keys.some((key) => key === "result" || key === "error")) {
      refuse(`has ${formatList(keys)}. With a result or an error the step is not executed, so give that alone.`);
    }
  }
  for (const key of Object.keys(patch.values ?? {})) {
    const isPlace = steps.some(
      ({ step_id, output, error }) =>
        key.startsWith(`${step_id}/`) && locate({ output, error }, key.slice(step_id.length)),
    );
    if (!isPlace && !isPlaceholderKey(key)) refuse(`has a value for ${key}, which is in no recorded result.`);
  }
  return patch;
}
