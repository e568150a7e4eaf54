import type { Lesson } from "../../model/lesson.js";
import { runNotes } from "../../model/run-notes.js";
import { inspectRun } from "../../queries/runs/inspect.js";
import { findLesson, writeLesson } from "../../record/lessons/files.js";
import type { Database } from "../../sinks/store/database.js";
import { findForks, loadRecordedRun } from "../../sinks/store/imported/runs.js";
import { nameFindings } from "../run-diff/compare-findings.js";
import type { StudiedRun } from "./learn.js";
import { lessonId, mergeLesson, observe } from "./learn.js";

export interface ExtractResult {
  run_id: string;
  /** As they are now, with evidence from earlier runs. */
  lessons: Lesson[];
  new_count: number;
}

export async function learnFrom(
  db: Database,
  root: string,
  namespace: string,
  reference?: string,
): Promise<ExtractResult> {
  const study = async (id?: string): Promise<StudiedRun> => {
    const { stored, document, diagnosis } = await inspectRun(db, id);
    return { document, findings: nameFindings(stored, diagnosis) };
  };
  const run = await study(reference);
  const { run_id } = run.document.run;
  const forks: StudiedRun[] = [];
  for (const id of await findForks(db, run_id)) forks.push(await study(id));
  let observations = observe(run, forks);

  const { parent_run } = runNotes(run.document.run);
  if (parent_run !== undefined && (await loadRecordedRun(db, parent_run))) {
    const inherited = observe(await study(parent_run), [run]);
    // What a fork merely repeats of its parent is not a second sighting.
    const isNews = observations.filter(
      ({ rule, evidence }) => evidence.cure || !inherited.some((each) => each.rule === rule),
    );
    observations = [...inherited, ...isNews];
  }

  const lessons = new Map<string, Lesson>();
  let new_count = 0;
  for (const observation of observations) {
    const id = lessonId(namespace, observation);
    const known = lessons.get(id) ?? findLesson(root, id);
    if (!known) new_count++;
    lessons.set(id, mergeLesson(known, namespace, observation));
  }
  for (const lesson of lessons.values()) writeLesson(root, lesson);
  return { run_id, lessons: [...lessons.values()], new_count };
}
