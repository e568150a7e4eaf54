import { statSync } from "node:fs";
import { completeRows } from "../sinks/store/schema.js";
import { freshStore } from "../stages/analyze/refresh.js";
import type { Workspace } from "../workspace/workspace.js";

export interface StoreStats {
  path: string;
  bytes: number;
  /** Row counts, by the names that queries use. */
  tables: Record<string, number>;
}

/** Counting a view can cost far more than counting what lies under it. */
const COUNTS: Record<string, string> = {
  raw_spans: "SELECT count(*) FROM counted_spans",
  raw_traces: `SELECT count(DISTINCT trace_id) FROM ${completeRows("imported_traces")}`,
  normalized_spans: "SELECT count(*) FROM counted_spans",
  normalized_traces: "SELECT count(*) FROM counted_traces",
  scores: "SELECT count(*) FROM scores",
  issues: "SELECT count(*) FROM issue_amounts",
  issue_evidence: "SELECT coalesce(sum(json_array_length(evidence)), 0) FROM issues",
  cost_ledger: "SELECT count(cost_usd) + (SELECT count(*) FROM claims) FROM counted_spans",
  reports: "SELECT count(*) FROM reports",
  imports: "SELECT count(*) FROM imports WHERE complete",
};

export async function storeStats(workspace: Workspace): Promise<StoreStats> {
  const { db, path } = await freshStore(workspace);
  const tables = await db.one<StoreStats["tables"]>(
    `SELECT ${Object.entries(COUNTS).map(([name, query]) => `(${query}) AS ${name}`)}`,
  );
  return { path, bytes: storeBytes(path), tables };
}

export function storeBytes(path: string): number {
  return statSync(path).size + (statSync(`${path}.wal`, { throwIfNoEntry: false })?.size ?? 0);
}

/** Replaces the store with an empty one. The config, the hash key and report files stay. */
export async function resetStore(workspace: Workspace): Promise<{ path: string }> {
  const store = await workspace.store("write", { anyFormat: true, create: true });
  await store.reset();
  return { path: store.path };
}
