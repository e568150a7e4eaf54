import { createReadStream, existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import type { Readable } from "node:stream";
import { AgentProfError } from "../model/errors.js";
import type { Micros } from "../model/span.js";
import { jsonPieces } from "../sinks/json.js";
import { chartFiles, renderDocuments } from "../sinks/report/documents.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { readFixes, streamIssues } from "../stages/query/issues.js";
import { streamLedger } from "../stages/query/ledger.js";
import { isoTime } from "../stages/query/plain.js";
import type { Filter } from "../stages/query/scope.js";
import { buildReport } from "../stages/report/build.js";
import type { Report, Summary } from "../stages/report/model.js";
import type { Workspace } from "../workspace/workspace.js";

export type ReportFormat = "markdown" | "json" | "html";
export type ReportFiles = Record<ReportFormat, string>;

export interface ReportOptions extends Filter {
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
  const id = checkReportId(options.reportId);
  const store = await freshStore(workspace, "write");
  const { db } = store;
  const report = await buildReport(workspace, store, id, options);
  const folder = resolve(workspace.root, options.outputDir ?? workspace.reportsFolder);
  const files: ReportFiles = {
    markdown: join(folder, `${id}.md`),
    json: join(folder, `${id}.json`),
    html: join(folder, `${id}.html`),
  };

  report.summary.artifacts = chartFiles(report);
  await mkdir(folder, { recursive: true });
  for (const [name, text] of renderDocuments(report)) {
    // A chart left from an earlier report with this id would contradict the new one.
    await (text === null ? rm(join(folder, name), { force: true }) : writeFile(join(folder, name), text));
  }
  const whole = options.all && {
    ...report,
    fixes: await readFixes(db),
    omitted: { fixes: 0, issues: 0, cost_ledger: 0 },
  };
  const lists = { issues: () => streamIssues(db), cost_ledger: () => streamLedger(db) };
  await writeFile(files.json, whole ? jsonPieces(whole, lists) : jsonPieces(report, {}));

  // Paths are kept relative, so that the project folder can be moved.
  const stored = Object.entries(files).map(([format, path]) => [format, relative(workspace.root, path)]);
  await db.transaction(async () => {
    await db.run("DELETE FROM reports WHERE report_id = $id", { id });
    await db.run("INSERT INTO reports VALUES ($id, $project, $time::TIMESTAMP, $summary, $files)", {
      id,
      project: report.project,
      time: report.generated_at.replace("Z", ""),
      summary: JSON.stringify(report.summary),
      files: JSON.stringify(Object.fromEntries(stored)),
    });
  });
  return { report, files };
}

/** Newest first. */
export async function listReports(workspace: Workspace): Promise<ListedReport[]> {
  const { db } = await workspace.store("read");
  type Row = Record<"report_id" | "project" | "summary" | "files", string> & { generated_at: Micros };
  const rows = await db.all<Row>("FROM reports ORDER BY generated_at DESC, report_id");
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
