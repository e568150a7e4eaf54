import type { IngestSummary } from "../model/ingest.js";
import { checkFilter } from "../queries/filter.js";
import { everyAnalyzer } from "../stages/analyze/config.js";
import { ingest } from "./ingest/ingest.js";
import type { IngestOptions } from "./ingest/options.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import { checkReportId, type GeneratedReport, type ReportOptions, writeReport } from "./reports.js";
import type { Workspace } from "./workspace/workspace.js";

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
  const fresh = { signal: options.signal, use: "write", requests: everyAnalyzer() } as const;
  return {
    ingest: ingested,
    ...(await withFreshStore(workspace, fresh, (store) => writeReport(workspace, store, options))),
  };
}
