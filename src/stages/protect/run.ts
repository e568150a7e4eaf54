import { BODY_FIELDS, type RunDocument } from "../../model/run-document.js";
import { canonical } from "./payload.js";

export interface RunProtection {
  id(text: string): string;
  /** For the four body fields. */
  body(value: unknown): unknown;
  /** For all other text: the task, names, errors and metadata. */
  text<T>(value: T): T;
}

export const METADATA_ONLY = { _redacted: "metadata_only" };

/** Protects every field of a recorded run, keeping their order. */
export function protectRun({ schema_version, run, steps }: RunDocument, protect: RunProtection): RunDocument {
  // Enforces the nesting limit, on which the redactor relies.
  canonical([run, steps]);
  const run_id = protect.id(run.run_id);
  return {
    schema_version: protect.text(schema_version),
    run: { ...protect.text(run), run_id },
    steps: steps.map((step) => ({
      ...protect.text({ ...step, input: null, output: null, state_before: null, state_after: null }),
      ...Object.fromEntries(
        BODY_FIELDS.map((field) => [field, step[field] === null ? null : protect.body(step[field])]),
      ),
      step_id: protect.id(step.step_id),
      run_id,
      parent_step_id: step.parent_step_id === null ? null : protect.id(String(step.parent_step_id)),
    })),
  };
}
