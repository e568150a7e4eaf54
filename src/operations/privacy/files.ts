import { rewriteRecordings } from "../../inputs/recordings.js";
import { isObject, tryParseJson } from "../../model/json.js";
import type { Lesson } from "../../model/lesson.js";
import { PrivacyPolicy } from "../../privacy/policy.js";
import type { PolicySettings } from "../../privacy/settings.js";
import { readLessons, writeLesson } from "../../record/lessons/files.js";
import type { Store } from "../../sinks/store/store.js";

/** Applies a stricter policy to the recordings and lessons. Returns how many files changed. */
export async function rescrubFiles(root: string, store: Store, settings: PolicySettings): Promise<number> {
  const policy = new PrivacyPolicy({ ...settings, keepBodies: false }, null);
  const recordings = await rewriteRecordings(root, store, (text) => rescrubRunFile(text, policy));
  let lessons = 0;
  for (const lesson of readLessons(root)) {
    const next = rescrubLesson(lesson, policy);
    if (JSON.stringify(next) === JSON.stringify(lesson)) continue;
    writeLesson(root, next);
    lessons++;
  }
  return recordings + lessons;
}

const OWN_IDS = new Set(["run_id", "step_id", "parent_step_id"]);

/** A line that was cut short cannot be protected, and is dropped. */
function rescrubRunFile(text: string, policy: PrivacyPolicy): string {
  const protect = (record: unknown): unknown =>
    isObject(record)
      ? Object.fromEntries(
          Object.entries(record).map(([name, value]) => [
            name,
            OWN_IDS.has(name) ? value : policy.scrubberFor().field(name, value),
          ]),
        )
      : record;
  const lines = text.split("\n").map(tryParseJson).filter(isObject);
  return lines
    .map((line) => `${JSON.stringify({ ...line, run: protect(line.run), step: protect(line.step) })}\n`)
    .join("");
}

function rescrubLesson(lesson: Lesson, policy: PrivacyPolicy): Lesson {
  const scrubber = policy.scrubberFor();
  // A cure may quote an instruction or a query.
  const rule = policy.keepsMessages ? lesson.content : (lesson.content.split(" What worked: ")[0] as string);
  return {
    ...lesson,
    agent_name: scrubber.value(lesson.agent_name),
    content: scrubber.value(rule),
    applies_to: scrubber.value(lesson.applies_to),
    evidence: lesson.evidence.map((item) => ({
      ...item,
      message: scrubber.prose(item.message),
      task: scrubber.prose(item.task),
      cure: scrubber.prose(item.cure),
    })),
  };
}
