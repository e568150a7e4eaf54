import { AgentProfError } from "../model/errors.js";
import type { Lesson } from "../model/lesson.js";
import { deleteLesson, lessonIds, readLessons } from "../record/lessons/files.js";
import { filterLessons, type LessonQuery, searchLessons } from "../record/lessons/search.js";
import type { Workspace } from "./workspace/workspace.js";

export function listMemory({ root }: Workspace, options: LessonQuery = {}): { lessons: Lesson[] } {
  return { lessons: filterLessons(readLessons(root), options) };
}

export function searchMemory({ root }: Workspace, query: string, options: LessonQuery = {}): { lessons: Lesson[] } {
  return { lessons: searchLessons(readLessons(root), query, options) };
}

/** Deletes a lesson, by its id or a unique prefix of it. */
export function forgetLesson({ root }: Workspace, reference: string): { experience_id: string } {
  const [id, other] = lessonIds(root).filter((each) => reference !== "" && each.startsWith(reference));
  if (!id) throw new AgentProfError("not_found", `There is no lesson ${reference}. See \`agentprof memory list\`.`);
  if (other)
    throw new AgentProfError("usage", `More than one lesson starts with ${reference}, such as ${id} and ${other}.`);
  deleteLesson(root, id);
  return { experience_id: id };
}
