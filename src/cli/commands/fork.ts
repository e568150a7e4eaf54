import type { ForkResult } from "../../model/runs/fork.js";
import type { ReplayOptions } from "../../operations/fork.js";
import { command, type GlobalArguments, inWorkspace, output, text, warn } from "../context.js";
import { RUN } from "./run-options.js";

export const RERUN_OPTIONS = {
  patch: text("A JSON file of changes; see docs/recording.md"),
  allow: {
    type: "string",
    requiresArg: true,
    describe: "A tool with side effects that may run; may be repeated, or a list with commas",
    coerce: (names: string | string[]) => [names].flat().flatMap((name) => name.split(",")),
  },
} as const;

interface RerunArguments extends GlobalArguments {
  patch?: string;
  allow?: string[];
  _: (string | number)[];
}

/** The agent's command is what follows `--`. With `--json`, its output must stay off stdout. */
export function rerunOptions({ patch, allow, json, _ }: RerunArguments): ReplayOptions {
  return { command: _.slice(1).map(String), patch, allow, output: json ? "stderr" : "inherit" };
}

export async function reportRerun(args: GlobalArguments, result: ForkResult): Promise<void> {
  const { printFork } = await import("../../sinks/terminal/run-diff.js");
  for (const warning of result.warnings) await warn(warning);
  await output(args, result, (screen) => printFork(screen, result));
  if (!result.ok) process.exitCode = 1;
}

export const forkCommand = command(
  "fork [run]",
  "Run your agent again, as recorded up to a step and live from there",
  (yargs) =>
    yargs
      .positional("run", RUN)
      .options({ from: text("The step's id or number [default: the replay point]"), ...RERUN_OPTIONS })
      .example("$0 fork latest --from tool_call_4 --patch fix.json -- node agent.js", ""),
  async (args) => {
    const { forkRun } = await import("../../operations/fork.js");
    const options = { ...rerunOptions(args), from: args.from };
    await reportRerun(args, await inWorkspace(args, (workspace) => forkRun(workspace, args.run, options)));
  },
);
