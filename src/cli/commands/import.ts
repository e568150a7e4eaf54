import { AgentProfError } from "../../model/errors.js";
import { plural } from "../../model/format.js";
import { choice, command, flag, inWorkspace, output, text } from "../context.js";
import { INGEST_OPTIONS, printWarnings, runIngest } from "./ingest.js";

const langfuseExport = command(
  "langfuse-export",
  "Import a Langfuse export; the same as ingest",
  (yargs) =>
    yargs
      .options({
        observations: { ...text("The export's file or folder"), demandOption: true },
        format: choice("The format is told from the content, whichever is given", ["auto", "json", "csv"]),
        ...INGEST_OPTIONS,
      })
      .example("$0 import langfuse-export --observations observations.json", ""),
  (args) => runIngest(args, [args.observations]),
);

export const importCommand = command(
  "import [file]",
  "Import Agent Replay runs (JSON or SQLite) or one export",
  (yargs) =>
    yargs
      .positional("file", { type: "string", describe: "The file; - is standard input" })
      .options({
        overwrite: { ...flag("Replace runs whose ids are taken"), alias: "f", global: false },
        ...INGEST_OPTIONS,
      })
      .command(langfuseExport)
      .example("$0 import ~/.agent-replay/traces.db", ""),
  async (args) => {
    // yargs turns a lone dash into an empty string.
    const file = args.file || (process.argv.includes("-") ? "-" : undefined);
    if (!file) throw new AgentProfError("usage", "Name a file, or - for standard input.");
    const { importRuns } = await import("../../operations/run-files.js");
    const summary = await inWorkspace(args, (workspace) => importRuns(workspace, file, args));
    await printWarnings(summary);
    const runs = summary.run_count > 0 ? `${plural(summary.run_count, "run")} with ` : "";
    await output(args, summary, (screen) =>
      screen.line(`Imported ${runs}${plural(summary.span_count, "span")}. Try \`agentprof analyze latest\`.`),
    );
  },
);
