import { createReadStream, existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import type { Readable } from "node:stream";
import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import { jsonPieces } from "../model/json-text.js";
import type { Report, Summary } from "../model/report/report.js";
import { isoTime } from "../model/time.js";
import type { Filter } from "../queries/filter.js";
import { readFixes, streamIssues } from "../queries/issues.js";
import { streamLedger } from "../queries/ledger.js";
import { buildReport } from "../queries/report/build.js";
import { scopeOf } from "../queries/scope.js";
import { chartFiles, renderDocuments } from "../sinks/export/report-files.js";
import type { Database } from "../sinks/store/database.js";
import type { ReportRow } from "../sinks/store/reports.js";
import { recordReport } from "../sinks/store/reports.js";
import type { Store } from "../sinks/store/store.js";
import { kindsOf } from "../stages/analyze/registry.js";
import { ensurePrivacy } from "./privacy/enforce.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export type ReportFormat = "markdown" | "json" | "html";
export type ReportFiles = Record<ReportFormat, string>;

export interface ReportOptions extends Filter, Abortable {
  /** Default: one made from the time. */
  reportId?: string;
  /** Default: `.agentprof/reports`. */
  outputDir?: string;
  /** Put every fix, issue and ledger entry in the JSON file, not only the largest. */
  all?: boolean;
}

export interface GeneratedReport {
  report: Report;
  files: ReportFiles;
}

export interface ListedReport {
  report_id: string;
  project: string;
  generated_at: string;
  summary: Summary;
  files: ReportFiles;
}

export function checkReportId(id: string | undefined): string {
  if (id === undefined) return `agentprof-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}`;
  if (/^[A-Za-z0-9][\w.-]{0,127}$/.test(id)) return id;
  throw new AgentProfError(
    "usage",
    "A report id is up to 128 letters, digits, dots, underscores and dashes, and starts with a letter or digit.",
  );
}

export async function generateReport(workspace: Workspace, options: ReportOptions = {}): Promise<GeneratedReport> {
  checkReportId(options.reportId);
  return withFreshStore(workspace, { signal: options.signal, use: "write" }, (store) =>
    writeReport(workspace, store, options),
  );
}

/** The store must be fresh, and open for writing. */
export async function writeReport(
  workspace: Workspace,
  store: Store,
  options: ReportOptions,
): Promise<GeneratedReport> {
  const id = checkReportId(options.reportId);
  const scope = scopeOf(store.db, options);
  const report = await buildReport(workspace.config, store, scope, id);
  const folder = resolve(workspace.root, options.outputDir ?? workspace.reportsFolder);
  const files: ReportFiles = {
    markdown: join(folder, `${id}.md`),
    json: join(folder, `${id}.json`),
    html: join(folder, `${id}.html`),
  };

  report.summary.artifacts = chartFiles(report);
  await mkdir(folder, { recursive: true });
  for (const [name, text] of renderDocuments({ ...report, failureKinds: kindsOf("failure") })) {
    // A chart left from an earlier report with this id would contradict the new one.
    await (text === null ? rm(join(folder, name), { force: true }) : writeFile(join(folder, name), text));
  }
  const whole = options.all && {
    ...report,
    fixes: await readFixes(scope),
    omitted: { fixes: 0, issues: 0, cost_ledger: 0 },
  };
  const lists = { issues: () => streamIssues(scope), cost_ledger: () => streamLedger(scope) };
  await writeFile(files.json, whole ? jsonPieces(whole, lists) : jsonPieces(report, {}));

  // Paths are kept relative, so that the project folder can be moved.
  const stored = Object.entries(files).map(([format, path]) => [format, relative(workspace.root, path)]);
  await recordReport(store, {
    report_id: id,
    project: report.project,
    generated_at: Date.parse(report.generated_at) * 1000,
    summary: JSON.stringify(report.summary),
    files: JSON.stringify(Object.fromEntries(stored)),
  });
  return { report, files };
}

/** Newest first. */
export async function listReports(workspace: Workspace): Promise<ListedReport[]> {
  await ensurePrivacy(workspace);
  return workspace.store.read({}, ({ db }) => readReports(workspace, db));
}

export async function readReports(workspace: Workspace, db: Database): Promise<ListedReport[]> {
  const rows = await db.all<ReportRow>("FROM reports ORDER BY generated_at DESC, report_id");
  return rows.map((row) => {
    const paths = Object.entries(JSON.parse(row.files) as ReportFiles).map(([format, path]) => [
      format,
      resolve(workspace.root, path),
    ]);
    return {
      ...row,
      generated_at: isoTime(row.generated_at),
      summary: JSON.parse(row.summary),
      files: Object.fromEntries(paths),
    };
  });
}

/** Streams one of a report's files, which with `all` can be very large. `latest` is the newest, unless one has that id. */
export async function showReport(
  workspace: Workspace,
  id: string,
  format: ReportFormat = "markdown",
): Promise<Readable> {
  const reports = await listReports(workspace);
  const report = reports.find(({ report_id }) => report_id === id) ?? (id === "latest" ? reports[0] : undefined);
  if (!report) throw new AgentProfError("not_found", `There is no report ${id}. See \`agentprof report list\`.`);
  const path = report.files[format];
  if (existsSync(path)) return createReadStream(path, "utf8");
  throw new AgentProfError(
    "not_found",
    `${basename(path)} has been moved or deleted. Run \`agentprof report generate\` again.`,
  );
}
