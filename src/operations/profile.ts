import { freshStore } from "../stages/analyze/refresh.js";
import { type IngestOptions, type IngestSummary, ingest } from "../stages/ingest/ingest.js";
import { checkFilter } from "../stages/query/scope.js";
import type { Workspace } from "../workspace/workspace.js";
import { everyAnalyzer } from "./analysis.js";
import { checkReportId, type GeneratedReport, generateReport, type ReportOptions } from "./reports.js";

export interface ProfileOptions extends IngestOptions, ReportOptions {
  /** Called between the ingest and the analysis. */
  onIngested?: (summary: IngestSummary) => void;
}

export interface ProfileResult extends GeneratedReport {
  /** Null when no path was given. */
  ingest: IngestSummary | null;
}

/** Ingests the paths, runs every enabled analyzer over the store, and writes the report. */
export async function profile(
  workspace: Workspace,
  paths: readonly string[],
  options: ProfileOptions = {},
): Promise<ProfileResult> {
  // A mistyped option should fail before a long ingest, not after it.
  checkReportId(options.reportId);
  checkFilter(options);
  const ingested = paths.length > 0 ? await ingest(workspace, paths, options) : null;
  if (ingested) options.onIngested?.(ingested);
  await freshStore(workspace, "write", everyAnalyzer());
  return { ingest: ingested, ...(await generateReport(workspace, options)) };
}
