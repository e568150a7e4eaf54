import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { WorkingDatabase } from "../database.js";
import { mergeCopies, repeatedKeys, SPAN_KEY } from "../imported/copies.js";
import { CONTEXT_COLUMNS, completeRows } from "../imported/tables.js";
import { scratchPrefix } from "../scratch.js";
import { literal } from "../sql.js";
import type { Store } from "../store.js";
import { SPAN_LINE } from "./span-line.js";

/** Merging holds several copies of each row, so it is given this share of DuckDB's memory at a time. */
const MERGE_SHARE = 1 / 16;
/** Roughly what a row weighs, beside its facts and previews. */
const ROW_BYTES = 600;

/**
 * Queries for `(trace_id, line)`: one line for each distinct span, and some with each trace's context. `scope` is a
 * condition on `trace_id`. Merging copies is costly, so only spans that have copies go through it.
 */
export async function traceLineQueries(db: WorkingDatabase, scope: string, withPreviews: boolean): Promise<string[]> {
  const line = `concat(${SPAN_LINE}, ${withPreviews ? "',', json_array(input_preview, output_preview)," : ""} ']')`;
  const lines = (rows: string): string => `SELECT trace_id, ${line} AS line FROM (${rows})`;
  const spans = `(FROM ${completeRows("imported_spans")} WHERE ${scope})`;
  const sizes = ["input_facts", "output_facts", "input_preview", "output_preview"].map(
    (column) => `coalesce(strlen(${column}), 0)`,
  );
  await db.materialize("repeated", repeatedKeys(spans));
  const { repeats } = await db.one<{ repeats: number }>("SELECT count(*) AS repeats FROM repeated");

  const merges: string[] = [];
  if (repeats > 0) {
    // Rounds follow time, as exports do, so each reads only its own part of the table.
    await db.materialize(
      "rounds",
      `
      SELECT key, first, last, sum(bytes) OVER (ORDER BY first, key ROWS UNBOUNDED PRECEDING) // ${Math.round(db.memoryMegabytes * 1e6 * MERGE_SHARE)} AS round
      FROM (
        SELECT ${SPAN_KEY} AS key, min(start_time) AS first, max(start_time) AS last, sum(${ROW_BYTES} + ${sizes.join(" + ")}) AS bytes
        FROM ${spans} WHERE ${SPAN_KEY} IN (FROM repeated) GROUP BY key)`,
    );
    const rounds = await db.all<Record<"round" | "first" | "last", number>>(
      "SELECT round, min(first) AS first, max(last) AS last FROM rounds GROUP BY round",
    );
    for (const { round, first, last } of rounds) {
      const isInRound = `start_time BETWEEN make_timestamp(${first}::BIGINT) AND make_timestamp(${last}::BIGINT)
        AND ${SPAN_KEY} IN (SELECT key FROM rounds WHERE round = ${round})`;
      merges.push(lines(mergeCopies(`(FROM ${spans} WHERE ${isInRound})`)));
    }
  }
  const singles = lines(
    `SELECT *, 1 AS copies FROM ${spans} ${repeats > 0 ? `WHERE ${SPAN_KEY} NOT IN (FROM repeated)` : ""}`,
  );
  const columns = Object.keys(CONTEXT_COLUMNS);
  // Grouping by every column leaves few rows for a trace, and unlike an aggregate over strings it can spill.
  const contexts = `
    SELECT trace_id, json_object('trace_id', trace_id, ${columns.map((column) => `'${column}', coalesce(t.${column}, s.${column})`)})::VARCHAR AS line
    FROM (SELECT DISTINCT trace_id, ${columns} FROM ${spans}) s LEFT JOIN (FROM raw_traces WHERE ${scope}) t USING (trace_id)`;
  return [singles, contexts, ...merges];
}

/**
 * Writes queries for `(trace_id, line)` to files of lines `key TAB json`, which last until `work` ends. They hold only
 * what is stored. What a killed command leaves goes at the next write.
 */
export async function withStagedLines<T>(
  store: Store,
  queries: readonly string[],
  work: (paths: string[]) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(`${scratchPrefix(store.path)}scratch-`);
  try {
    const paths = queries.map((_, index) => join(folder, String(index)));
    for (const [index, query] of queries.entries()) {
      await store.connection.run(`
        COPY (SELECT to_json(trace_id), line FROM (${query})) TO ${literal(paths[index] as string)}
        (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '', PRESERVE_ORDER false)`);
    }
    return await work(paths);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
