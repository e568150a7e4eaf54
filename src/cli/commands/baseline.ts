import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Diff } from "../../model/baseline/baseline.js";
import { formatCount, formatUsd, plural } from "../../model/format.js";
import {
  command,
  FILTER_OPTIONS,
  flag,
  group,
  inWorkspace,
  openInBrowser,
  output,
  shortPath,
  text,
  warn,
} from "../context.js";

const operations = () => import("../../operations/baselines.js");

const NAME = { type: "string", demandOption: true, describe: "A name, or the path of a .json file" } as const;

export const COMPARISON_OPTIONS = {
  "include-assumed": flag("Count assumed amounts as waste"),
  "min-runs": text("The runs that each side needs for a verdict [default: 10]"),
  markdown: text("Write a summary for a pull request to this file"),
  html: text("Write a page with a differential flame graph to this file"),
};

export function writeDocument(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export async function writeDiffPage(path: string, diff: Diff): Promise<void> {
  writeDocument(path, (await import("../../sinks/html/comparison/page.js")).diffHtml(diff));
}

const save = command(
  "save <name>",
  "Save the store's aggregates as a file to commit",
  (yargs) =>
    yargs
      .positional("name", NAME)
      .options({ ...FILTER_OPTIONS, force: flag("Replace the file even if it is not a baseline") })
      .example("$0 baseline save main", "Writes agentprof-baselines/main.json")
      .example("$0 baseline save v1.4 --release 1.4", "One release"),
  async (args) => {
    const { saveBaseline } = await operations();
    const saved = await inWorkspace(args, (workspace) => saveBaseline(workspace, args.name, args));
    const extent = `${plural(saved.runs, "run")} of ${plural(saved.workflows, "workflow")}`;
    await output(args, saved, (screen) =>
      screen.line(`Saved ${shortPath(saved.path)}: ${extent}, ${formatUsd(saved.cost_usd)}.`),
    );
  },
);

const list = command(
  "list",
  "List the saved baselines",
  (yargs) => yargs.example("$0 baseline list", ""),
  async (args) => {
    const { listBaselines } = await operations();
    const { left, right } = await import("../../sinks/words/columns.js");
    const result = await inWorkspace(args, async (workspace) => listBaselines(workspace));
    for (const warning of result.warnings) await warn(warning);
    const rows = result.baselines.map(({ name, saved_at, runs, workflows, cost_usd }) => [
      name,
      saved_at.slice(0, 16).replace("T", " "),
      formatCount(runs),
      formatCount(workflows),
      formatUsd(cost_usd),
    ]);
    const columns = [left("Name"), left("Saved (UTC)"), right("Runs"), right("Workflows"), right("Spend")];
    await output(args, result, (screen) =>
      rows.length > 0
        ? screen.table(columns, rows, { keepKeys: true })
        : screen.line("There are no baselines. Run `agentprof baseline save NAME`."),
    );
  },
);

const remove = command(
  "delete <name>",
  "Delete a baseline",
  (yargs) => yargs.positional("name", NAME).example("$0 baseline delete v1.3", ""),
  async (args) => {
    const { deleteBaseline } = await operations();
    const deleted = await inWorkspace(args, async (workspace) => deleteBaseline(workspace, args.name));
    await output(args, deleted, (screen) => screen.line(`Deleted ${shortPath(deleted.path)}.`));
  },
);

const diff = command(
  "diff <before> [after]",
  "Compare per run, and say what explains the change",
  (yargs) =>
    yargs
      .positional("before", { ...NAME, describe: "A baseline's name or path, or a slice such as release=1.4" })
      .positional("after", { type: "string", describe: "The same [default: the runs in the store]" })
      .options({ ...COMPARISON_OPTIONS, open: flag("Open the page in a browser"), ...FILTER_OPTIONS })
      .example("$0 baseline diff main --open", "A baseline against the store")
      .example("$0 baseline diff release=1.4 release=1.5", "Two releases")
      .example("$0 baseline diff since=14d,until=7d since=7d", "Last week against this week"),
  async (args) => {
    const { diffBaselines } = await operations();
    const [result, reportsFolder] = await inWorkspace(
      args,
      async (workspace) =>
        [await diffBaselines(workspace, args.before, args.after, args), workspace.reportsFolder] as const,
    );
    const html = args.html ?? (args.open ? resolve(reportsFolder, "baseline.diff.html") : undefined);
    if (args.markdown)
      writeDocument(args.markdown, (await import("../../sinks/markdown/comparison.js")).diffMarkdown(result));
    if (html) await writeDiffPage(html, result);
    const { printDiff } = await import("../../sinks/terminal/comparison.js");
    await output(args, result, (screen) => {
      printDiff(screen, result);
      for (const path of [args.markdown, html]) if (path) screen.gap().line(`Wrote ${shortPath(path)}`);
    });
    if (html && args.open) openInBrowser(resolve(html));
  },
);

export const baselineCommand = group("baseline", "Save baselines, and compare runs with them", [
  save,
  diff,
  list,
  remove,
]);
