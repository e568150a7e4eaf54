import { command, FILTER_OPTIONS, inWorkspace, warn } from "../context.js";
import { INGEST_OPTIONS, PATHS, pathsOf, printWarnings, SOURCE_OPTION } from "./ingest.js";
import { presentReport, REPORT_OPTIONS } from "./report.js";

export const profileCommand = command(
  "profile [paths..]",
  "Ingest, analyze, and say what to fix first",
  (yargs) =>
    yargs
      .positional("paths", PATHS)
      .options({ ...REPORT_OPTIONS, ...INGEST_OPTIONS, ...SOURCE_OPTION, ...FILTER_OPTIONS })
      .example("$0 profile export.jsonl --open", "Profile an export and open the report")
      .example("$0 profile --since 7d", "Profile the last week of what is stored"),
  async (args) => {
    const { ProgressBar, throughputLine } = await import("../../sinks/terminal/progress.js");
    const bar = new ProgressBar(process.stderr);
    const result = await inWorkspace(args, async (workspace) => {
      const { profile } = await import("../../operations/profile.js");
      return profile(workspace, pathsOf(args), {
        ...args,
        onProgress: bar.update,
        onIngested: () => bar.show("Analyzing…"),
      });
    }).finally(() => bar.clear());
    const { ingest } = result;
    if (ingest) await printWarnings(ingest);
    if (ingest && args.json) await warn(throughputLine(ingest), "");
    await presentReport(args, result, { ingest }, (screen) => ingest && screen.line(throughputLine(ingest)));
  },
);
