import { command, group, inWorkspace, output } from "../context.js";

const ledger = command(
  "ledger",
  "Rebuild the ledger and print the cost waterfall",
  (yargs) => yargs.example("$0 cost ledger", ""),
  async (args) => {
    const { costLedger } = await import("../../operations/analysis.js");
    const { printWaterfall } = await import("../../sinks/terminal/report.js");
    const result = await inWorkspace(args, costLedger);
    await output(args, result, (screen) => printWaterfall(screen, result.waterfall, result.total_cost_usd));
  },
);

export const costCommand = group("cost", "Show the cost ledger", [ledger]);
