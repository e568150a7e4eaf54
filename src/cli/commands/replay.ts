import { stringifyExact, withoutNonFinite } from "../../model/exact-json.js";
import { command, inWorkspace, output } from "../context.js";
import { RUN, runOf } from "./run-options.js";

export const replayCommand = command(
  "replay [run]",
  "Step through a run; nothing is executed",
  (yargs) =>
    yargs.positional("run", RUN).example("$0 replay latest", "Step by key on a terminal; in a pipe, print every step"),
  async (args) => {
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
      ...JSON.parse(withoutNonFinite(stringifyExact(document))),
      findings: shown.diagnosis.findings,
    };
    await output(args, result, (screen) => replay.play(screen));
  },
);
