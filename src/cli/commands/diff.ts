import { command, inWorkspace, output } from "../context.js";

const RUN = { type: "string", demandOption: true, describe: "A run's id, a unique prefix of it, or latest" } as const;

export const diffCommand = command(
  "diff <a> <b>",
  "Compare two runs step by step",
  (yargs) =>
    yargs.positional("a", RUN).positional("b", RUN).example("$0 diff run_7d3e latest", "A run against its fork"),
  async (args) => {
    const { diffRuns } = await import("../../operations/diff-runs.js");
    const { printRunDiff } = await import("../../sinks/terminal/run-diff.js");
    const diff = await inWorkspace(args, (workspace) => diffRuns(workspace, args.a, args.b));
    await output(args, diff, (screen) => printRunDiff(screen, diff));
  },
);
