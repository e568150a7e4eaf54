import { runNotes } from "../record/notes.js";
import type { Database } from "../sinks/store/database.js";
import { completeRows } from "../sinks/store/schema.js";
import { lessonId, mergeLesson, observe, type StudiedRun } from "../stages/experience/learn.js";
import { DEFAULT_NAMESPACE, findLesson, type Lesson, writeLesson } from "../stages/experience/lesson.js";
import { nameFindings } from "../stages/fork/compare-findings.js";
import { loadRecordedRun } from "../stages/runs/load.js";
import type { Workspace } from "../workspace/workspace.js";
import { inspectRun } from "./inspect-run.js";
import { analyzedStore } from "./runs.js";

export interface ExtractResult {
  run_id: string;
  /** As they are now, with evidence from earlier runs. */
  lessons: Lesson[];
  new_count: number;
}

/** Turns a run's findings, and the forks that cured them, into lessons. A fork stands for its parent too. */
export async function extractExperience(
  workspace: Workspace,
  reference?: string,
  { namespace = DEFAULT_NAMESPACE }: { namespace?: string } = {},
): Promise<ExtractResult> {
  // The store's write lock keeps two extractions from losing each other's evidence.
  const { db } = await analyzedStore(workspace, "write");
  const study = async (id?: string): Promise<StudiedRun> => {
    const { stored, document, diagnosis } = await inspectRun(workspace, id);
    return { document, findings: nameFindings(stored, diagnosis) };
  };
  const run = await study(reference);
  const { run_id } = run.document.run;
  const forks: StudiedRun[] = [];
  for (const id of await forksOf(db, run_id)) forks.push(await study(id));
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
    const known = lessons.get(id) ?? findLesson(workspace.root, id);
    if (!known) new_count++;
    lessons.set(id, mergeLesson(known, namespace, observation));
  }
  for (const lesson of lessons.values()) writeLesson(workspace.root, lesson);
  return { run_id, lessons: [...lessons.values()], new_count };
}

/** Newest first. */
async function forksOf(db: Database, runId: string): Promise<string[]> {
  const rows = await db.all<{ trace_id: string }>(
    `SELECT trace_id FROM counted_traces
     WHERE trace_id IN (SELECT trace_id FROM ${completeRows("imported_runs")} WHERE contains(document, $mark))
     ORDER BY start_time DESC, trace_id`,
    { mark: `"parent_run":${JSON.stringify(runId)},"from_step":` },
  );
  return rows.map(({ trace_id }) => trace_id);
}
