import { withTrialResults } from "../../sinks/store/derived/derived.js";
import { traceLineQueries } from "../../sinks/store/derived/staging.js";
import type { Store } from "../../sinks/store/store.js";
import type { AnyAnalyzer } from "../../stages/analyze/analyzer.js";
import type { AnalyzerChoice } from "../../stages/analyze/registry.js";
import { selected } from "../../stages/analyze/registry.js";
import type { JudgeTask, Partition, TraceTask } from "../../workers/messages.js";
import { distribute } from "../../workers/partitions.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Pass {
  /** The traces to build, as a SQL condition on `trace_id`. Null for none. */
  scope: string | null;
  /** Whether to write their normalized rows too. */
  normalize: boolean;
  analyzers: AnalyzerChoice;
}

/** Builds the traces in scope across the workers and looks at each, then runs the queries across the whole store. */
export async function runAnalyzers(
  workspace: Workspace,
  store: Store,
  { scope, normalize, analyzers }: Pass,
): Promise<void> {
  const chosen = selected(analyzers);
  if (scope !== null && (normalize || chosen.some(({ analyzer }) => analyzer.inTrace))) {
    const { pricing } = workspace.config;
    const pool = await workspace.pool();
    pool.warmUp("traces", Math.max(1, pool.started));
    const withPreviews = chosen.some(({ analyzer, settings }) => analyzer.readsPreviews?.(settings));
    await store.db.withTempTables(async (db) => {
      const queries = await traceLineQueries(db, scope, withPreviews);
      await runPass(workspace, store, queries, (partition) => ({
        type: "traces",
        partition,
        pricing,
        normalize,
        analyzers,
      }));
    });
  }
  for (const { analyzer, settings } of chosen) {
    if (analyzer.acrossTraces) await runAcrossTraces(workspace, store, analyzer, settings);
  }
}

function runAcrossTraces(
  workspace: Workspace,
  store: Store,
  analyzer: AnyAnalyzer,
  settings: { enabled: boolean },
): Promise<void> {
  return store.db.withTempTables(async (db) => {
    const found = [(await analyzer.acrossTraces?.query(settings, db)) ?? []].flat();
    if (found[0] === undefined) return;
    // Rows travel without their keys, which would more than double them.
    const described = await db.all<{ column_name: string }>(`DESCRIBE ${found[0]}`);
    const columns = described.map(({ column_name }) => column_name);
    const queries = found.map((query) => `SELECT trace_id, json_array(*COLUMNS(*))::VARCHAR AS line FROM (${query})`);
    const analyzers = { [analyzer.key]: settings };
    await runPass(workspace, store, queries, (partition) => ({ type: "judge", partition, columns, analyzers }));
  });
}

async function runPass(
  workspace: Workspace,
  store: Store,
  queries: readonly string[],
  taskFor: (partition: Partition) => TraceTask | JudgeTask,
): Promise<void> {
  const started = performance.now();
  await distribute(store, await workspace.pool(), queries, taskFor);
  workspace.logger.debug({ ms: Math.round(performance.now() - started) }, "pass finished");
}

export interface Trial {
  analyzer: AnyAnalyzer;
  settings: AnalyzerChoice[string];
  /** A SQL condition that holds for every trace in which it could find something. */
  scope: string;
}

/**
 * What one analyzer finds under other settings, leaving its stored findings as they are. `read` is given SQL for the
 * findings. The call must have the store to itself.
 */
export function tryAnalyzer<T>(
  workspace: Workspace,
  store: Store,
  { analyzer, settings, scope }: Trial,
  read: (found: string) => Promise<T>,
): Promise<T> {
  return withTrialResults(store, analyzer, async (found) => {
    await runAnalyzers(workspace, store, { scope, normalize: false, analyzers: { [analyzer.key]: settings } });
    return read(found);
  });
}
