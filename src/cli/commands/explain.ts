import { command, failureKinds, inWorkspace, output } from "../context.js";

export const explainCommand = command(
  "explain <id>",
  "Show the evidence and arithmetic of a fix or issue",
  (yargs) =>
    yargs
      .positional("id", { type: "string", demandOption: true, describe: "A fix's id or rank, or an issue's id" })
      .example("$0 explain 1", "Explain the top fix"),
  async (args) => {
    const { explain } = await import("../../operations/explain.js");
    const { printExplanation } = await import("../../sinks/terminal/explanation.js");
    const result = await inWorkspace(args, (workspace) => explain(workspace, args.id));
    await output(args, result, async (screen) => printExplanation(screen, result, await failureKinds()));
  },
);
