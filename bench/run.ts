// Measures agentprof against its yardsticks and targets, and prints Markdown tables, a row at a time.
import { availableParallelism, cpus } from "node:os";
import { commands, library } from "./sections/commands.js";
import { containers, sources } from "./sections/containers.js";
import { cores } from "./sections/cores.js";
import { large } from "./sections/large.js";
import type { Section } from "./sections/section.js";
import { shapes } from "./sections/shapes.js";
import { startup } from "./sections/startup.js";
import { text } from "./sections/text.js";
import { readSettings, type Settings } from "./settings.js";
import { tableHeader, tableRow } from "./table.js";

const SECTIONS: Record<string, Section> = {
  shapes,
  containers,
  cores,
  startup,
  text,
  large,
  sources,
  commands,
  library,
};

function plan({ only, large }: Settings) {
  return Object.entries(SECTIONS).map(([name, { title, slow, cases }]) => ({
    name,
    title,
    cases: Object.entries(cases).filter(([key]) => only?.test(`${name}/${key}`) ?? (large || !slow)),
  }));
}

function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}

async function main(): Promise<void> {
  const settings = readSettings();
  const sections = plan(settings);
  const skipped = sections.filter(({ cases }) => cases.length === 0).map(({ name }) => name);
  if (skipped.length === sections.length) throw new Error(`--only matches no case of: ${skipped.join(", ")}`);
  console.log(`${settings.megabytes} MB of records, counted as JSONL. Whole process, median of ${settings.runs}.`);
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}.`);
  for (const { name, title, cases } of sections) {
    if (cases.length > 0) console.log(`\n### ${title} (\`${name}\`)\n\n${tableHeader()}`);
    // A case that fails gives no row, and the others still run.
    for (const [, run] of cases) await run(settings).then((rows) => console.log(rows.map(tableRow).join("\n")), fail);
  }
  if (!settings.only && skipped.length > 0) console.log(`\nRun with --large or --only: ${skipped.join(", ")}.`);
}

await main().catch(fail);
