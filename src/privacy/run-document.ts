import type { RunDocument } from "../model/run-document.js";
import { canonical } from "../payload/values.js";

/**
 * Passes every field of a recorded run through its protection, keeping their order. It goes field by field, so that an
 * ignore pattern such as `name` masks keys in payloads and not the format's own.
 */
export function mapRun(
  { schema_version, run, steps }: RunDocument,
  protectId: (id: string) => string,
  protectField: (name: string, value: unknown) => unknown,
): RunDocument {
  // Enforces the nesting limit, on which the redactor relies.
  canonical([run, steps]);
  const run_id = protectId(run.run_id);
  const fields = <T extends object>(record: T): T =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, protectField(name, value)])) as T;
  return {
    ...fields({ schema_version }),
    run: { ...fields(run), run_id },
    steps: steps.map((step) => ({
      ...fields(step),
      step_id: protectId(step.step_id),
      run_id,
      parent_step_id: step.parent_step_id === null ? null : protectId(String(step.parent_step_id)),
    })),
  };
}
