import { existsSync } from "node:fs";
import type { Database } from "../sinks/store/database.js";
import { DERIVED_TABLES } from "../sinks/store/derived-tables.js";
import { IMPORTED_TABLES } from "../sinks/store/raw-tables.js";
import { literalList } from "../sinks/store/sql.js";
import type { Store } from "../sinks/store/store.js";
import { resolveClaims } from "../stages/analyze/claims.js";
import { analyzersRun, freshStore } from "../stages/analyze/refresh.js";
import { ANALYZERS } from "../stages/analyze/registry.js";
import { runAcrossTraces } from "../stages/analyze/runner.js";
import { IS_DATED } from "../stages/baseline/clock.js";
import { Journal } from "../stages/ingest/journal.js";
import { isoTime } from "../stages/query/plain.js";
import { parseMoment } from "../stages/query/scope.js";
import type { Workspace } from "../workspace/workspace.js";
import { listReports } from "./reports.js";
import { storeBytes } from "./store.js";

export interface PruneOptions {
  /** Runs that start before this go: a date, a time, or an age such as `90d`. */
  before: string;
  /** Also delete runs that have no clock, such as chat transcripts. */
  undated?: boolean;
  /** Count, and delete nothing. */
  dryRun?: boolean;
}

export interface PruneResult {
  before: string;
  dry_run: boolean;
  trace_count: number;
  span_count: number;
  /** Runs that were kept because they have no clock. */
  undated_trace_count: number;
  /** Reports that may quote the deleted runs. The store forgets them; these files are left for the user to delete. */
  report_files: string[];
  bytes_before: number;
  bytes_after: number;
}

/**
 * Deletes whole runs, and rewrites the file so that nothing of them can be read back. The record of each import
 * stays, so that ingesting an unchanged file does not bring its runs back.
 */
export async function pruneStore(workspace: Workspace, options: PruneOptions): Promise<PruneResult> {
  const { undated = false, dryRun = false } = options;
  const moment = parseMoment(options.before, "--before");
  const cutoff = `make_timestamp(${moment}::BIGINT)`;
  const store = await freshStore(workspace, dryRun ? "read" : "write");
  const { db } = store;
  const bytesBefore = storeBytes(store.path);
  await chooseTraces(db, cutoff, undated);
  const { first, last, ...counts } = await db.one<
    Pick<PruneResult, "trace_count" | "span_count" | "undated_trace_count"> & Record<"first" | "last", number>
  >(`
    SELECT count(*) AS trace_count, min(start_time) AS first, max(start_time) AS last,
      (SELECT count(*) FROM counted_spans SEMI JOIN pruned USING (trace_id)) AS span_count,
      (SELECT count(*) FROM counted_traces ANTI JOIN pruned USING (trace_id) WHERE NOT ${IS_DATED}) AS undated_trace_count
    FROM pruned`);
  const reports = (counts.trace_count > 0 ? await listReports(workspace) : []).filter(
    ({ summary: { first_seen, last_seen } }) =>
      first_seen !== null && last_seen !== null && first_seen <= isoTime(last) && last_seen >= isoTime(first),
  );
  if (!dryRun && counts.trace_count > 0) {
    await db.transaction(async () => {
      await deleteTraces(workspace, store);
      await db.run(`
        DELETE FROM imported_windows WHERE to_time <= ${cutoff};
        DELETE FROM reports WHERE list_contains(${literalList(reports.map(({ report_id }) => report_id))}, report_id)`);
      await store.setState("needs_compaction", true);
    });
  }
  // The mark outlives a crash, so that the next prune or ingest finishes the job.
  if (!dryRun && (await store.getState<boolean>("needs_compaction"))) {
    await store.compact();
    await store.setState("needs_compaction", false);
  }
  return {
    before: isoTime(moment),
    dry_run: dryRun,
    ...counts,
    report_files: reports.flatMap(({ files }) => Object.values(files)).filter(existsSync),
    bytes_before: bytesBefore,
    bytes_after: storeBytes(store.path),
  };
}

/** Takes in unfinished imports too. A trace or score with no spans is as old as its last update. */
async function chooseTraces(db: Database, cutoff: string, undated: boolean): Promise<void> {
  await db.run(`
    CREATE OR REPLACE TEMP TABLE pruned AS
    FROM (
      SELECT trace_id, coalesce(min(began), max(updated_at), 'epoch') AS start_time
      FROM (
        SELECT trace_id, start_time AS began FROM imported_spans
        UNION ALL BY NAME SELECT trace_id, updated_at FROM imported_traces
        UNION ALL BY NAME SELECT trace_id, updated_at FROM imported_scores)
      GROUP BY trace_id)
    WHERE start_time < ${cutoff} AND (${undated} OR ${IS_DATED})`);
}

async function deleteTraces(workspace: Workspace, store: Store): Promise<void> {
  const byTrace = [...IMPORTED_TABLES, ...DERIVED_TABLES].filter(({ columns }) =>
    columns.some(([column]) => column === "trace_id"),
  );
  // A finding across traces may rest on a deleted run, or name one in its evidence.
  const kinds = literalList(ANALYZERS.filter(({ acrossTraces }) => acrossTraces).map(({ kind }) => kind));
  await store.db.run(`
    ${byTrace.map(({ name }) => `DELETE FROM ${name} WHERE trace_id IN (SELECT trace_id FROM pruned);`).join("")}
    DELETE FROM findings WHERE list_contains(${kinds}, kind);
    DELETE FROM finding_claims WHERE list_contains(${kinds}, kind)`);
  await runAcrossTraces(workspace, store, await analyzersRun(store));
  await resolveClaims(store.db, workspace.config.analyzers.ignore_fixes);
  await (await Journal.load(store, "", "")).tidyBodies(true);
}
