import { command, inWorkspace } from "../context.js";
import { deliver, OUTPUT_FILE, RUN, runOf } from "./run-options.js";

export const sanitizeCommand = command(
  "sanitize [run]",
  "Export a run as JSON, scrubbed for sharing",
  (yargs) =>
    yargs.positional("run", RUN).options({ output: OUTPUT_FILE }).example("$0 sanitize latest -o shareable.json", ""),
  async (args) => {
    const { sanitize } = await import("../../operations/run-files.js");
    await deliver(await inWorkspace(args, (workspace) => sanitize(workspace, runOf(args))), args.output);
  },
);
