import { hasTraceId } from "../duckdb/table.js";
import type { Store } from "../store.js";
import type { ImportRow } from "./tables.js";
import { IMPORTED_TABLES } from "./tables.js";

/** A run's id as its source gave it, without the suffix of a repeat or of a run that shares it. */
const SOURCE_ID = "regexp_replace(trace_id, '(#\\d+)?(~[0-9a-f]{10})?$', '')";

/**
 * Takes out of a second reading of an unchanged file the runs that the first no longer has, so that a prune stays done.
 * Other privacy settings may have turned an id into a digest or back, and such a run is known by its times instead.
 */
export async function leavePrunedOut(
  store: Store,
  readings: readonly Record<"older" | "newer", ImportRow>[],
): Promise<void> {
  const pairs = readings.map(
    ({ older, newer }) => `(${older.import_id}, ${newer.import_id}, ${older.span_rows + older.other_rows})`,
  );
  const rows = `(
    SELECT import_id, trace_id, start_time AS time FROM imported_spans
    UNION ALL SELECT import_id, trace_id, updated_at FROM imported_traces
    UNION ALL SELECT import_id, trace_id, updated_at FROM imported_scores)`;
  await store.db.withTempTables(async (db) => {
    await db.materialize(
      "gone",
      `WITH pairs AS (
        FROM (VALUES ${pairs}) pairs(older, newer, rows_read)
        LEFT JOIN (SELECT import_id AS older, count(*) AS rows_left FROM ${rows} GROUP BY ALL) USING (older)
        WHERE coalesce(rows_left, 0) < rows_read),
      runs AS (
        SELECT newer, import_id = newer AS is_new, trace_id, ${SOURCE_ID} AS id, min(time) AS began, count(*) AS size
        FROM (SELECT newer, unnest([older, newer]) AS import_id FROM pairs) JOIN ${rows} USING (import_id) GROUP BY ALL),
      kept AS (FROM runs WHERE NOT is_new)
      SELECT newer AS import_id, trace_id FROM runs
      ANTI JOIN kept same ON same.newer = runs.newer AND same.id = runs.id
      ANTI JOIN kept renamed ON renamed.newer = runs.newer AND renamed.began = runs.began AND renamed.size = runs.size
        AND (starts_with(renamed.id, 'id-') OR starts_with(runs.id, 'id-'))
      WHERE is_new`,
    );
    const deletions = IMPORTED_TABLES.filter(hasTraceId).map(
      ({ name }) =>
        `DELETE FROM ${name} t USING gone WHERE t.import_id = gone.import_id AND t.trace_id = gone.trace_id`,
    );
    await store.connection.run(deletions.join(";"));
  });
}
