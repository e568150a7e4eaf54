import type { RunStep } from "../../model/run-document.js";
import { type Patch, withValues } from "../../record/fork/patch.js";
import { stepNotes } from "../../record/notes.js";
import { childPointer, valueAt } from "../../record/pointer.js";
import type { PrivacySettings } from "../../workspace/config.js";
import { IGNORED } from "../protect/redact/key-globs.js";
import { BUILT_IN_KINDS, markerFor } from "../protect/redact/masks.js";

export interface RedactedValue {
  /** The key under which a patch's `values` can give the original. */
  at: string;
  placeholders: string[];
}

/** The redacted values in these steps' results, less those that the patch supplies. */
export function findPlaceholders(
  steps: readonly RunStep[],
  { values }: Patch,
  { redact }: PrivacySettings,
): RedactedValue[] {
  const markers = [IGNORED, ...[...BUILT_IN_KINDS, ...redact.custom_patterns.map(({ name }) => name)].map(markerFor)];
  const found: RedactedValue[] = [];
  for (const step of steps) {
    const masked = new Set(stepNotes(step).masked?.map(({ pointer }) => pointer));
    const visit = (value: unknown, pointer: string): void => {
      const isContainer = typeof value === "object" && value !== null;
      const text = isContainer ? Object.keys(value).join("\n") : String(value);
      const placeholders = markers.filter((marker) => text.includes(marker));
      // A redact hook has placeholders of its own.
      const isHooked =
        placeholders.length === 0 && masked.has(pointer) && (isContainer || value === valueAt(step, pointer));
      if (isHooked && typeof value === "string" && value !== "") placeholders.push(value);
      if (placeholders.length > 0 || (isHooked && !Object.hasOwn(values ?? {}, step.step_id + pointer))) {
        found.push({ at: step.step_id + pointer, placeholders });
      }
      if (isContainer) for (const [key, item] of Object.entries(value)) visit(item, childPointer(pointer, key));
    };
    const { output, error } = withValues(step, values);
    visit(output, "/output");
    visit(error, "/error");
  }
  return found;
}
