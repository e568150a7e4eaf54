import { formatUsd } from "../../model/format.js";
import { command, FILTER_OPTIONS, flag, inWorkspace, number, output, text } from "../context.js";

export const whatIfCommand = command(
  "what-if",
  "Reprice with another model, caching or capped results",
  (yargs) =>
    yargs
      .options({
        model: text("Reprice model calls as this model"),
        from: text("With --model: only calls of this model"),
        cache: { ...flag("Read every repeated prefix from a cache"), alias: "caching" },
        "cap-tool-results": number("Cut each tool result to this many tokens"),
        ...FILTER_OPTIONS,
      })
      .example("$0 what-if --model gpt-5-mini --agent triage", "")
      .example("$0 what-if --cache --cap-tool-results 2000", ""),
  async (args) => {
    const { whatIf } = await import("../../operations/what-if.js");
    const { left, right } = await import("../../sinks/words/columns.js");
    const { shareOf } = await import("../../sinks/words/report.js");
    const result = await inWorkspace(args, (workspace) => whatIf(workspace, args));
    const total = result.total_cost_usd;
    const rows = result.scenarios.map(({ description, projected_cost_usd, saving_usd }) => [
      description,
      formatUsd(projected_cost_usd),
      formatUsd(saving_usd),
      shareOf(saving_usd, total),
    ]);
    await output(args, result, (screen) => {
      screen.table(
        [left("Scenario"), right("Spend"), right("Saving"), right()],
        [["As recorded", formatUsd(total), "", ""], ...rows],
      );
      screen
        .gap()
        .paragraph(`${rows.length > 1 ? "Each change is priced alone. " : ""}${result.caveat}`, { style: "dim" });
    });
  },
);
