import { AgentProfError } from "../../model/errors.js";
import { command, inWorkspace, output } from "../context.js";
import { RERUN_OPTIONS, reportRerun, rerunOptions } from "./fork.js";
import { RUN, runOf } from "./run-options.js";

export const replayCommand = command(
  "replay [run]",
  "Step through a run, or test your agent against it",
  (yargs) =>
    yargs
      .positional("run", RUN)
      .options(RERUN_OPTIONS)
      .example("$0 replay latest", "Step by key on a terminal; in a pipe, print every step")
      .example("$0 replay latest -- node agent.js", "Run the agent with every call served from the recording"),
  async (args) => {
    const options = rerunOptions(args);
    const [first] = options.command;
    // With no run named, what follows `--` may be an id that starts with a dash.
    if (first !== undefined && (args.run !== undefined || !first.startsWith("-"))) {
      const { replayRun } = await import("../../operations/fork.js");
      return reportRerun(args, await inWorkspace(args, (workspace) => replayRun(workspace, args.run, options)));
    }
    if (args.patch || args.allow) throw new AgentProfError("usage", "--patch and --allow need a command after --.");
    const { plainDocument } = await import("../../queries/runs/inspect.js");
    const { showRun } = await import("../../operations/runs.js");
    const { openRun } = await import("../../operations/run-files.js");
    const { Replay } = await import("../../sinks/terminal/replay.js");
    const { shown, document } = await inWorkspace(args, async (workspace) => {
      const shown = await showRun(workspace, runOf(args));
      return { shown, document: (await openRun(workspace, shown.run.run_id)).document };
    });
    const replay = new Replay(shown, document);
    if (process.stdin.isTTY && process.stdout.isTTY && !args.json && document.steps.length > 0) {
      return replay.stepThrough(process.stdin, process.stdout);
    }
    const result = args.json && {
      ...plainDocument(document),
      findings: shown.diagnosis.findings,
    };
    await output(args, result, (screen) => replay.play(screen));
  },
);
