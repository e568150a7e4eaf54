import { pipeline } from "node:stream/promises";
import { formatCount, formatUsd } from "../../model/format.js";
import type { GeneratedReport } from "../../operations/reports.js";
import type { Screen } from "../../sinks/terminal/screen.js";
import {
  choice,
  command,
  FILTER_OPTIONS,
  failureKinds,
  flag,
  type GlobalArguments,
  group,
  inWorkspace,
  openInBrowser,
  output,
  shortPath,
  text,
} from "../context.js";

export const REPORT_OPTIONS = {
  open: flag("Open the HTML report in a browser"),
  "report-id": text("Names the report's files [default: from the time]"),
  "output-dir": text("Where the files go [default: .agentprof/reports]"),
  all: flag("Put every issue and ledger entry in the JSON file"),
};

/** `extra` joins the JSON result, and `before` draws above the summary. */
export async function presentReport(
  args: GlobalArguments & { open?: boolean },
  { report, files }: GeneratedReport,
  extra: object = {},
  before?: (screen: Screen) => unknown,
): Promise<void> {
  const { report_id, summary, fixes, audit } = report;
  await output(args, { report_id, summary, fixes, audit, files, ...extra }, async (screen) => {
    before?.(screen);
    const { printReport } = await import("../../sinks/terminal/report.js");
    printReport(screen, { ...report, failureKinds: await failureKinds() });
    screen.gap().line("Report: ", [shortPath(files.html), "cyan"], [" (also .md, .json)", "dim"]);
  });
  if (args.open) openInBrowser(files.html);
}

const operations = () => import("../../operations/reports.js");

const generate = command(
  "generate",
  "Write the report as HTML, Markdown and JSON",
  (yargs) =>
    yargs
      .options({ ...REPORT_OPTIONS, ...FILTER_OPTIONS, source: text("Runs from this source") })
      .example("$0 report generate --release v2 --report-id v2", ""),
  async (args) =>
    presentReport(
      args,
      await inWorkspace(args, async (workspace) => (await operations()).generateReport(workspace, args)),
    ),
);

const list = command(
  "list",
  "List the reports generated",
  (yargs) => yargs.example("$0 report list --json", ""),
  async (args) => {
    const reports = await inWorkspace(args, (await operations()).listReports);
    const { left, right } = await import("../../sinks/words/columns.js");
    const rows = reports.map(({ report_id, generated_at, summary }) => [
      report_id,
      generated_at.slice(0, 16).replace("T", " "),
      formatCount(summary.issue_count),
      formatUsd(summary.total_cost_usd),
      formatUsd(summary.total_wasted_cost_usd),
    ]);
    const columns = [left("Report"), left("Generated (UTC)"), right("Issues"), right("Spend"), right("Waste")];
    await output(args, { reports }, (screen) =>
      rows.length > 0 ? screen.table(columns, rows, { keepKeys: true }) : screen.line("No reports yet."),
    );
  },
);

const show = command(
  "show <id>",
  "Print a report",
  (yargs) =>
    yargs
      .positional("id", { type: "string", demandOption: true, describe: "A report's id, or latest" })
      .options({ format: choice("Which file [default: markdown]", ["markdown", "json", "html"]) })
      .example("$0 report show latest --format json", ""),
  async (args) => {
    const { showReport } = await operations();
    const file = await inWorkspace(args, (workspace) =>
      showReport(workspace, args.id, args.json ? "json" : args.format),
    );
    await pipeline(file, process.stdout, { end: false });
  },
);

export const reportCommand = group("report", "Generate, list and show reports", [generate, list, show]);
