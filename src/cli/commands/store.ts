import { AgentProfError } from "../../model/errors.js";
import { formatBytes, formatCount } from "../../model/format.js";
import { command, flag, group, inWorkspace, output, shortPath } from "../context.js";

const operations = () => import("../../operations/store.js");

const stats = command(
  "stats",
  "Count the rows of each table",
  (yargs) => yargs.example("$0 store stats", ""),
  async (args) => {
    const result = await inWorkspace(args, (await operations()).storeStats);
    const { left, right } = await import("../../sinks/terminal/screen.js");
    const rows = Object.entries(result.tables).map(([table, count]) => [table, formatCount(count)]);
    await output(args, result, (screen) =>
      screen
        .line(`${shortPath(result.path)} (${formatBytes(result.bytes)})`)
        .gap()
        .table([left("Table"), right("Rows")], rows),
    );
  },
);

async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  process.stderr.write(`${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin, terminal: false })) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(answer.trim());
  }
  return false;
}

const reset = command(
  "reset",
  "Delete all stored data and start an empty store",
  (yargs) => yargs.options({ yes: { ...flag("Do not ask"), alias: "y" } }).example("$0 store reset --yes", ""),
  async (args) => {
    if (!args.yes && !(process.stdin.isTTY && (await confirm("Delete all stored traces and findings?")))) {
      throw new AgentProfError("usage", "Nothing was deleted. Pass --yes to reset the store.");
    }
    const result = await inWorkspace(args, (await operations()).resetStore);
    await output(args, result, (screen) => screen.line(`Reset ${shortPath(result.path)}.`));
  },
);

export const storeCommand = group("store", "Inspect or reset the store", [stats, reset]);
