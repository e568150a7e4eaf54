import type { PrivacySettings } from "../../config/settings.js";
import type { RunStep } from "../../model/run-document.js";
import { stepNotes } from "../../model/run-notes.js";
import type { RedactedValue } from "../../model/runs/fork.js";
import { IGNORED } from "../../privacy/redact/key-globs.js";
import { BUILT_IN_KINDS, markerFor } from "../../privacy/redact/masks.js";
import { type Patch, withValues } from "../../record/fork/patch.js";
import { childPointer, valueAt } from "../../record/pointer.js";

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
