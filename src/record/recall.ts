import type { Lesson } from "../model/lesson.js";
import { attempt } from "./faults.js";
import { readLessons } from "./lessons/files.js";
import { type LessonQuery, searchLessons } from "./lessons/search.js";
import { workspaceRoot } from "./recording.js";

export interface RecallOptions extends LessonQuery {
  /** Default: `AGENTPROF_ROOT`, else the current folder. */
  root?: string;
}

export interface Recalled {
  lessons: Lesson[];
  /** To add to a system prompt. Empty when no lesson applies. */
  prompt: string;
}

/** The lessons that bear on a task, best first. It opens no store, so any number of running agents can call it. */
export function recallLessons(task: string, options: RecallOptions = {}): Recalled {
  const search = (): Lesson[] => searchLessons(readLessons(workspaceRoot(options.root)), task, options);
  const lessons = attempt("Lessons could not be read", search) ?? [];
  const lines = lessons.map(({ content }) => `- ${content}`);
  return { lessons, prompt: lines.length > 0 ? ["Lessons from earlier runs:", ...lines].join("\n") : "" };
}
