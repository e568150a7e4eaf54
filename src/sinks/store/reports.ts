import type { Micros } from "../../model/span.js";
import { encodeRows } from "./duckdb/batch.js";
import type { Connection } from "./duckdb/connection.js";
import { defineTable } from "./duckdb/table.js";
import { literalList } from "./sql.js";

/** A report that was generated. `summary` and `files` are JSON. */
export interface ReportRow {
  report_id: string;
  project: string;
  generated_at: Micros;
  summary: string;
  files: string;
}

export const REPORTS = defineTable<ReportRow>("reports", {
  report_id: "text",
  project: "text",
  generated_at: "time",
  summary: "text",
  files: "text",
});

export async function forgetReports({ connection }: { connection: Connection }, ids: readonly string[]): Promise<void> {
  await connection.run(`DELETE FROM reports WHERE list_contains(${literalList(ids)}, report_id)`);
}

/** Replaces any earlier report with its id. */
export async function recordReport(store: { connection: Connection }, row: ReportRow): Promise<void> {
  await store.connection.transaction(async () => {
    await forgetReports(store, [row.report_id]);
    await store.connection.append(encodeRows(REPORTS, [row]));
  });
}
