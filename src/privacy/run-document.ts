import { BODY_FIELDS, type RunDocument } from "../model/run-document.js";
import { canonical } from "../payload/values.js";

export interface RunProtection {
  id(text: string): string;
  /** For the four body fields. */
  body(value: unknown): unknown;
  /** For all other text: the task, names, errors and metadata. */
  text<T>(value: T): T;
}

const BODIES = new Set<string>(BODY_FIELDS);

/** Passes every field of a recorded run through its protection, keeping their order. */
export function mapRun({ schema_version, run, steps }: RunDocument, protect: RunProtection): RunDocument {
  // Enforces the nesting limit, on which the redactor relies.
  canonical([run, steps]);
  const run_id = protect.id(run.run_id);
  // Field by field, so that an ignore pattern such as `name` masks keys in payloads and not the format's own.
  const fields = <T extends object>(record: T): T =>
    Object.fromEntries(
      Object.entries(record).map(([field, value]) => [
        field,
        value !== null && BODIES.has(field) ? protect.body(value) : protect.text(value),
      ]),
    ) as T;
  return {
    schema_version: protect.text(schema_version),
    run: { ...fields(run), run_id },
    steps: steps.map((step) => ({
      ...fields(step),
      step_id: protect.id(step.step_id),
      run_id,
      parent_step_id: step.parent_step_id === null ? null : protect.id(String(step.parent_step_id)),
    })),
  };
}
