import type { Store } from "../../sinks/store/store.js";
import { type JudgeTask, type Partition, sizeOf, type TraceTask } from "../../workers/messages.js";
import type { Job } from "../../workers/pool.js";
import type { AnalyzerSettings } from "../../workspace/config.js";
import type { Workspace } from "../../workspace/workspace.js";
import { traceLineQueries } from "../normalize/stage.js";
import { withPartitions } from "./partitions.js";
import { selected } from "./registry.js";

export interface TracePass {
  /** A SQL condition on `trace_id`. */
  scope: string;
  normalize: boolean;
  analyzers: Partial<AnalyzerSettings>;
}

/** Builds the traces in scope across the workers, and runs the analyzers that look at one trace at a time. */
export async function runTracePass(
  workspace: Workspace,
  store: Store,
  { scope, normalize, analyzers }: TracePass,
): Promise<void> {
  if (!normalize && !selected(analyzers).some(([analyzer]) => analyzer.inTrace)) return;
  const { pricing } = workspace.config;
  const pool = await workspace.pool();
  pool.warmUp("traces", Math.max(1, pool.started));
  const withPreviews = Boolean(analyzers.plugins?.modules.length);
  const queries = await traceLineQueries(store.db, scope, withPreviews);
  await distribute(workspace, store, queries, (partition) => ({
    type: "traces",
    partition,
    pricing,
    normalize,
    analyzers,
  }));
}

/** Runs each analyzer's query over the whole store, and has the workers judge what it finds. */
export async function runAcrossTraces(
  workspace: Workspace,
  store: Store,
  analyzers: Partial<AnalyzerSettings>,
): Promise<void> {
  for (const [{ key, acrossTraces }, settings] of selected(analyzers)) {
    if (!acrossTraces) continue;
    const found = [await acrossTraces.query(settings, store.db)].flat();
    if (found[0] === undefined) continue;
    // Rows travel without their keys, which would more than double them.
    const columns = await store.db.columnsOf(found[0]);
    const queries = found.map((query) => `SELECT trace_id, json_array(*COLUMNS(*))::VARCHAR AS line FROM (${query})`);
    await distribute(workspace, store, queries, (partition) => ({
      type: "judge",
      partition,
      columns,
      analyzers: { [key]: settings },
    }));
  }
}

async function distribute(
  workspace: Workspace,
  store: Store,
  queries: readonly string[],
  taskFor: (partition: Partition) => TraceTask | JudgeTask,
): Promise<void> {
  const started = performance.now();
  const pool = await workspace.pool();
  await withPartitions(store, pool, queries, async (partitions) => {
    const staged = performance.now();
    function* jobs(): Generator<Job> {
      for (const partition of partitions) yield { task: taskFor(partition), bytes: sizeOf(partition) };
    }
    for await (const [, { batches }] of pool.map(jobs())) await store.db.append(batches);
    workspace.logger.debug(
      { queryMs: Math.round(staged - started), workMs: Math.round(performance.now() - staged) },
      "pass finished",
    );
  });
}
