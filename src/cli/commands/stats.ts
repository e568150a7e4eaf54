import { formatCount, formatPercent, plural } from "../../model/format.js";
import { command, FILTER_OPTIONS, inWorkspace, number, output } from "../context.js";
import { TEXT_OR_JSON, withFormat } from "./run-options.js";

export const statsCommand = command(
  "stats",
  "Count failure types over the newest runs",
  (yargs) =>
    yargs
      .options({
        limit: { ...number("How many runs [default: 200]"), alias: "n" },
        format: TEXT_OR_JSON,
        ...FILTER_OPTIONS,
      })
      .example("$0 stats -n 1000 --format json", ""),
  async (args) => {
    const { runStats } = await import("../../operations/runs.js");
    const { left, right } = await import("../../sinks/words/columns.js");
    const stats = await inWorkspace(args, (workspace) => runStats(workspace, args));
    await output(withFormat(args), stats, (screen) => {
      screen.paragraph(
        `Of ${plural(stats.total_runs, "run")}, ${formatCount(stats.successful_runs)} (${formatPercent(stats.success_rate)}) ended ok with no known pattern found.`,
      );
      for (const [title, counts] of [
        ["Failure type", stats.failure_type_counts],
        ["Worst severity", stats.severity_counts],
      ] as const) {
        const rows = Object.entries(counts).map(([key, runs]) => [key, formatCount(runs)]);
        if (rows.length > 0) screen.gap().table([left(title), right("Runs")], rows);
      }
    });
  },
);
