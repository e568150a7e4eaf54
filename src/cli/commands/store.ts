import { AgentProfError } from "../../model/errors.js";
import { formatBytes, formatCount, formatList, plural } from "../../model/format.js";
import type { StoreStats } from "../../operations/store.js";
import { command, flag, type GlobalArguments, group, inWorkspace, output, shortPath, text, warn } from "../context.js";

const operations = () => import("../../operations/store.js");

const stats = command(
  "stats",
  "Count the rows of each table",
  (yargs) => yargs.example("$0 store stats", ""),
  async (args) => {
    const result = await inWorkspace(args, (await operations()).storeStats);
    await printTables(args, result);
  },
);

async function printTables(args: GlobalArguments, result: StoreStats): Promise<void> {
  const { left, right } = await import("../../sinks/words/columns.js");
  const rows = Object.entries(result.tables).map(([table, count]) => [table, formatCount(count)]);
  await output(args, result, (screen) =>
    screen
      .line(`${shortPath(result.path)} (${formatBytes(result.bytes)})`)
      .gap()
      .table([left("Table"), right("Rows")], rows),
  );
}

const exportCommand = command(
  "export <dir>",
  "Write the tables as Parquet, partitioned by day",
  (yargs) =>
    yargs
      .positional("dir", { type: "string", demandOption: true, describe: "A new folder, or an earlier export" })
      .example("$0 store export eu-west/", "For a warehouse or a notebook")
      .example("$0 ingest eu-west/ us-east/", "Merge two exports into this store"),
  async (args) => {
    const { exportStore } = await import("../../operations/store-export.js");
    const result = await inWorkspace(args, (workspace) => exportStore(workspace, args.dir));
    for (const warning of result.warnings) await warn(warning);
    await printTables(args, result);
  },
);

const prune = command(
  "prune",
  "Delete old runs, and erase them from the file",
  (yargs) =>
    yargs
      .options({
        before: { ...text("Runs that start before this date, time or age (90d); UTC"), demandOption: true },
        undated: flag("Also runs that have no clock, such as chat transcripts"),
        "dry-run": flag("Count, and delete nothing"),
      })
      .example("$0 store prune --before 90d", "Keep the last 90 days"),
  async (args) => {
    const { pruneStore } = await import("../../operations/store-prune.js");
    const result = await inWorkspace(args, (workspace) => pruneStore(workspace, args));
    const { trace_count, undated_trace_count: undated, report_files: files } = result;
    const runs = `${plural(trace_count, "run")} (${plural(result.span_count, "span")}) from before ${result.before}`;
    const sizes = `The store went from ${formatBytes(result.bytes_before)} to ${formatBytes(result.bytes_after)}.`;
    await output(args, result, (screen) => {
      if (trace_count === 0) screen.paragraph(`No dated run starts before ${result.before}.`);
      else screen.paragraph(result.dry_run ? `Would delete ${runs}.` : `Deleted ${runs}. ${sizes}`);
      if (undated > 0) screen.paragraph(`Kept ${plural(undated, "run")} with no clock; --undated deletes those too.`);
      if (files.length > 0)
        screen.paragraph(`These reports may quote them, and are yours to delete: ${formatList(files.map(shortPath))}.`);
    });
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

export const storeCommand = group("store", "Inspect, export, prune or reset the store", [
  stats,
  exportCommand,
  prune,
  reset,
]);
