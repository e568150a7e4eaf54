import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dataPaths, replaceFile } from "../../config/paths.js";
import { AgentProfError } from "../../model/errors.js";
import { isObject, tryParseJson } from "../../model/json.js";
import type { Lesson } from "../../model/lesson.js";

// Lessons are files beside the store, one each: no analysis or reset touches them, and agents read them without a lock.

export const DEFAULT_NAMESPACE = "default";

function lessonPath(root: string, id: string): string {
  return join(dataPaths(root).lessons, `${id}.json`);
}

function readLesson(root: string, id: string): Lesson {
  const path = lessonPath(root, id);
  const lesson = tryParseJson(readFileSync(path, "utf8"));
  const isWhole =
    isObject(lesson) &&
    typeof lesson.content === "string" &&
    Array.isArray(lesson.applies_to) &&
    Array.isArray(lesson.evidence) &&
    lesson.evidence.every(isObject);
  if (!isWhole) throw new AgentProfError("input", `${path} is not a lesson. Mend it or delete it.`);
  return { ...(lesson as unknown as Lesson), experience_id: id };
}

export function lessonIds(root: string): string[] {
  const folder = dataPaths(root).lessons;
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => name.slice(0, -".json".length));
}

/** The surest first. */
export function readLessons(root: string): Lesson[] {
  return lessonIds(root)
    .map((id) => readLesson(root, id))
    .sort((a, b) => b.confidence - a.confidence);
}

export function findLesson(root: string, id: string): Lesson | undefined {
  return existsSync(lessonPath(root, id)) ? readLesson(root, id) : undefined;
}

export function writeLesson(root: string, lesson: Lesson): void {
  mkdirSync(dataPaths(root).lessons, { recursive: true });
  replaceFile(lessonPath(root, lesson.experience_id), `${JSON.stringify(lesson, null, 2)}\n`);
}

export function deleteLesson(root: string, id: string): void {
  rmSync(lessonPath(root, id));
}
