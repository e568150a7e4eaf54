import { plural } from "../../model/format.js";
import type { Lesson } from "../../model/lesson.js";
import type { Screen } from "./screen.js";

export function printLessons(screen: Screen, lessons: readonly Lesson[], whenNone: string): void {
  if (lessons.length === 0) screen.paragraph(whenNone);
  for (const { experience_id, agent_name, type, confidence, content, evidence } of lessons) {
    screen.gap().line([experience_id, "bold"], [`  ${agent_name}, ${type}, confidence ${confidence}`, "dim"]);
    screen.paragraph(content, { lead: "  " });
    const shown = evidence.findLast(({ cure }) => cure) ?? evidence.at(-1);
    if (!shown) continue;
    const parts = [
      `${shown.failure_type} in ${shown.source_run_id}${shown.source_step_id ? ` at ${shown.source_step_id}` : ""}`,
      shown.fixed_by_run_id && `cured by ${shown.fixed_by_run_id}`,
      evidence.length > 1 && `and ${plural(evidence.length - 1, "other case")}`,
    ];
    screen.paragraph(parts.filter(Boolean).join(", "), { lead: "  ", style: "dim" });
  }
}
