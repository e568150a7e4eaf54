import { command, flag, inWorkspace, output } from "../context.js";
import { RUN, runOf } from "./run-options.js";

export const showCommand = command(
  "show [run]",
  "Show one run as a tree, with time, cost and findings",
  (yargs) =>
    yargs
      .positional("run", RUN)
      .options({ brief: flag("Leave out the previews") })
      .example("$0 show 7d3e5a90", ""),
  async (args) => {
    const { showRun } = await import("../../operations/runs.js");
    const { printRunHeader, printTree } = await import("../../sinks/terminal/run.js");
    const shown = await inWorkspace(args, (workspace) => showRun(workspace, runOf(args)));
    await output(args, shown, (screen) => {
      printRunHeader(screen, shown.run);
      printTree(screen, shown, !args.brief);
    });
  },
);
