import { InputFault } from "./errors.js";
import { exactNumber } from "./exact-json.js";
import { isObject, type JsonObject } from "./json.js";

// Agent Replay's JSON format, schema version 0.1.

export const STEP_TYPES = ["llm_call", "tool_call", "retrieval", "memory_read", "memory_write"] as const;
export const BODY_FIELDS = ["input", "output", "state_before", "state_after"] as const;

export type StepType = (typeof STEP_TYPES)[number];

export interface RunHeader {
  run_id: string;
  agent_name: string;
  task: string | null;
  started_at: string | null;
  ended_at: string | null;
  status: string;
  cost_usd: number | string | null;
  latency_ms: number | null;
  metadata: JsonObject;
  schema_version: string;
}

export interface RunStep {
  step_id: string;
  run_id: string;
  type: StepType;
  name: string | null;
  input: unknown;
  output: unknown;
  state_before: unknown;
  state_after: unknown;
  error: string | null;
  usage: JsonObject | null;
  parent_step_id: string | null;
  timestamp: string | null;
  metadata: JsonObject;
}

export interface RunDocument {
  schema_version: string;
  run: RunHeader;
  steps: RunStep[];
}

// In the order in which they are exported.
const RUN_DEFAULTS = {
  run_id: null,
  agent_name: null,
  task: null,
  started_at: null,
  ended_at: null,
  status: "running",
  cost_usd: null,
  latency_ms: null,
  metadata: null,
  schema_version: "0.1",
};
const STEP_DEFAULTS = Object.fromEntries(
  [
    "step_id",
    "run_id",
    "type",
    "name",
    ...BODY_FIELDS,
    "error",
    "usage",
    "parent_step_id",
    "timestamp",
    "metadata",
  ].map((key) => [key, null]),
);

/** Fills defaults, and moves unknown keys into `metadata`, where an existing value wins. */
function withDefaults(
  record: JsonObject,
  defaults: JsonObject,
  required: readonly string[],
  where: string,
): JsonObject {
  const filled = Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, record[key] ?? value]));
  for (const key of required) {
    if (typeof filled[key] === "number") filled[key] = String(filled[key]);
    if (typeof filled[key] !== "string" || filled[key] === "") throw new InputFault(`${where}: ${key} is missing`);
  }
  const metadata = isObject(record.metadata) ? record.metadata : {};
  const unknown = Object.entries(record).filter(
    ([key]) => !Object.hasOwn(defaults, key) && !Object.hasOwn(metadata, key),
  );
  return { ...filled, metadata: { ...metadata, ...Object.fromEntries(unknown) } };
}

/** Checks a document and gives it every field. With `exact`, it came from `parseExact`. */
export function completeRunDocument(document: JsonObject, exact = false): RunDocument {
  const run = withDefaults(
    document.run as JsonObject,
    RUN_DEFAULTS,
    ["run_id", "agent_name"],
    "run",
  ) as unknown as RunHeader;
  if (exact && Number.isSafeInteger(run.cost_usd)) run.cost_usd = exactNumber(`${run.cost_usd}.0`);
  const list = document.steps ?? [];
  if (!Array.isArray(list)) throw new InputFault("steps is not a list");
  const steps = list.map((item: unknown, index) => {
    const where = `step ${index + 1}`;
    const step = withDefaults(
      isObject(item) ? item : {},
      STEP_DEFAULTS,
      ["step_id", "type"],
      where,
    ) as unknown as RunStep;
    if (!STEP_TYPES.includes(step.type)) throw new InputFault(`${where}: type is not one of ${STEP_TYPES.join(", ")}`);
    return { ...step, run_id: run.run_id };
  });
  return { schema_version: run.schema_version, run, steps };
}

export const RUN_SPAN_ID = "run";

/** Step ids need not be unique, and span ids must be. */
export function stepSpanIds(steps: readonly Pick<RunStep, "step_id">[]): string[] {
  const counts = new Map([[RUN_SPAN_ID, 1]]);
  return steps.map(({ step_id }) => {
    const count = (counts.get(step_id) ?? 0) + 1;
    counts.set(step_id, count);
    return count === 1 ? step_id : `${step_id}#${count}`;
  });
}
