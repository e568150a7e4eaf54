import type { Database } from "../../sinks/store/database.js";
import { literal } from "../../sinks/store/sql.js";
import { applyScope } from "../query/scope.js";
import type { Baseline } from "./model.js";

/** SQL for one digest of a set of runs, whatever their order. */
export const RUNS_DIGEST = "hex(coalesce(bit_xor(md5_number_lower(trace_id)), 0))";

/**
 * A store often still holds the runs that a baseline was saved from, and they would water down any change. This
 * looks for exactly those runs: the ones imported by then, or else the ones started by then. If it finds them, they
 * are in the table `baseline_runs`.
 */
export async function findOwnRuns(db: Database, baseline: Baseline): Promise<boolean> {
  const { saved_at, last_start, filter, runs_digest } = baseline;
  const upTo = (column: string, time: string): string => `epoch_ms(${column}) <= epoch_ms(${literal(time)}::TIMESTAMP)`;
  const candidates = [
    `trace_id IN (SELECT trace_id FROM imported_spans JOIN imports USING (import_id) WHERE ${upTo("imported_at", saved_at)})`,
    ...(last_start ? [upTo("start_time", last_start)] : []),
  ];
  await applyScope(db, filter);
  for (const where of candidates) {
    await db.run(`CREATE OR REPLACE TEMP TABLE baseline_runs AS SELECT trace_id FROM scope_traces WHERE ${where}`);
    const { found } = await db.one<{ found: string }>(`SELECT ${RUNS_DIGEST} AS found FROM baseline_runs`);
    if (found === runs_digest) return true;
  }
  return false;
}
