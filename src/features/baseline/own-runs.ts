import type { Baseline } from "../../model/baseline/baseline.js";
import { scopeOf } from "../../queries/scope.js";
import type { Database } from "../../sinks/store/database.js";
import { literal } from "../../sinks/store/sql.js";

/** SQL for one digest of a set of runs, whatever their order. */
export const RUNS_DIGEST = "hex(coalesce(bit_xor(md5_number_lower(trace_id)), 0))";

/**
 * A store often still holds the runs that a baseline was saved from, and they would water down any change. This
 * looks for exactly those runs: the ones imported by then, or else the ones started by then. Returns a SQL condition
 * on a trace that holds for them, or null if the store does not have exactly those.
 */
export async function findOwnRuns(db: Database, baseline: Baseline): Promise<string | null> {
  const { saved_at, last_start, filter, runs_digest } = baseline;
  const upTo = (time: string): string => `<= epoch_ms(${literal(time)}::TIMESTAMP)`;
  const candidates = [
    `trace_id IN (SELECT trace_id FROM span_copies JOIN imports USING (import_id) WHERE epoch_ms(imported_at) ${upTo(saved_at)})`,
    ...(last_start ? [`start_position // 1000 ${upTo(last_start)}`] : []),
  ];
  const { traces } = scopeOf(db, filter);
  for (const where of candidates) {
    const runs = `SELECT trace_id FROM ${traces} WHERE ${where}`;
    const { found } = await db.one<{ found: string }>(`SELECT ${RUNS_DIGEST} AS found FROM (${runs})`);
    if (found === runs_digest) return `trace_id IN (${runs})`;
  }
  return null;
}
