// Measures agentprof against a yardstick and prints a Markdown table, a row at a time.
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CASES, type Case, taskName } from "./cases.js";
import { prepareInput } from "./inputs.js";
import { measure } from "./measure.js";
import { type Result, tableHeader, tableRow } from "./table.js";

const USAGE = "Usage: npm run bench -- [--size MB] [--runs N] [--only REGEX] [--dir CACHE_FOLDER]";

interface Settings {
  megabytes: number;
  runs: number;
  cases: Case[];
  cacheFolder: string;
}

function readSettings(): Settings {
  const { values } = parseArgs({
    options: {
      size: { type: "string", default: "300" },
      runs: { type: "string", default: "3" },
      only: { type: "string", default: "" },
      dir: { type: "string", default: join(tmpdir(), "agentprof-bench") },
    },
  });
  const megabytes = Number(values.size);
  const runs = Number(values.runs);
  if (!(megabytes > 0 && Number.isInteger(runs) && runs > 0)) throw new Error(USAGE);
  const only = new RegExp(values.only);
  const cases = CASES.filter(({ subject }) => only.test(taskName(subject)));
  if (cases.length === 0) {
    throw new Error(`--only matches none of:\n${CASES.map(({ subject }) => taskName(subject)).join("\n")}`);
  }
  return { megabytes, runs, cases, cacheFolder: values.dir };
}

async function runCase({ subject, yardstick }: Case, { megabytes, runs, cacheFolder }: Settings): Promise<Result> {
  const subjectInput = await prepareInput(subject.input, megabytes, cacheFolder);
  const yardstickInput = await prepareInput(yardstick.input, megabytes, cacheFolder);
  const result: Result = { subject, yardstick, truth: subjectInput.truth, subjectRuns: [], yardstickRuns: [] };
  // Interleaved, so that a busy spell on the machine slows both sides of the ratio.
  for (let run = 0; run < runs; run++) {
    result.yardstickRuns.push(measure(yardstick, yardstickInput));
    result.subjectRuns.push(measure(subject, subjectInput));
  }
  return result;
}

try {
  const settings = readSettings();
  console.log(`${settings.megabytes} MB of records, counted as JSONL. Whole process, median of ${settings.runs}.`);
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}.\n`);
  console.log(tableHeader());
  for (const benchCase of settings.cases) console.log(tableRow(await runCase(benchCase, settings)));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
