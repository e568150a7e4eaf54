import { formatCount } from "../../model/format.js";
import { RUN_SORTS, type RunSort } from "../../queries/runs/sorts.js";
import { choice, command, FILTER_OPTIONS, inWorkspace, number, output, text } from "../context.js";

const STATUSES = {
  ok: "ok",
  success: "ok",
  error: "error",
  failed: "error",
  unknown: "unknown",
  running: "unknown",
} as const;

export const listCommand = command(
  "list",
  "List runs",
  (yargs) =>
    yargs
      .options({
        limit: { ...number("Runs to show [default: 50]"), alias: "n" },
        sort: choice("Largest or newest first [default: start]", Object.keys(RUN_SORTS) as RunSort[]),
        status: choice("Runs that ended this way", Object.keys(STATUSES) as (keyof typeof STATUSES)[]),
        kind: text("Runs with a finding of this kind, such as loop_detected"),
        source: text("Runs from this source"),
        ...FILTER_OPTIONS,
      })
      .example("$0 list --sort waste -n 10", "The ten most wasteful runs"),
  async (args) => {
    const { listRuns } = await import("../../operations/runs.js");
    const { printRuns } = await import("../../sinks/terminal/run.js");
    const result = await inWorkspace(args, (workspace) =>
      listRuns(workspace, { ...args, status: args.status && STATUSES[args.status] }),
    );
    await output(args, result, (screen) => {
      if (result.runs.length === 0) screen.line("No runs.");
      else printRuns(screen, result.runs);
      if (result.omitted > 0) screen.gap().line([`${formatCount(result.omitted)} more not shown; see --limit.`, "dim"]);
    });
  },
);
