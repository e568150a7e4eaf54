import { choice, command, group, text } from "../context.js";
import { INGEST_OPTIONS, runIngest } from "./ingest.js";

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

export const importCommand = group("import", "Import one export", [langfuseExport]);
