// Scores the failure detectors against labelled traces: npm run eval -- DIR [--labels FILE] [--list]
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { analyzeRun, ingest, listRuns, type RunFinding, sql } from "../src/index.js";
import { formatPercent } from "../src/model/format.js";
import { getOrAdd } from "../src/model/memo.js";
import { inScratchWorkspace } from "./scratch.js";

/** A label with no step matches a finding of its type at any step. */
interface Label {
  failure_type: string;
  step_id?: string;
}

/** Keyed by file name or by run id. Anything found outside `must` and `may` is a false alarm. */
type Labels = Record<string, { must?: Label[]; may?: Label[] }>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { labels: { type: "string" }, list: { type: "boolean" } },
});
if (positionals.length !== 1) throw new Error("Usage: npm run eval -- DIR [--labels FILE] [--list]");
const from = process.env.INIT_CWD ?? ".";
const folder = resolve(from, positionals[0] as string);
const labelFile = values.labels ? resolve(from, values.labels) : join(folder, "expected.json");
const labels: Labels = values.labels || existsSync(labelFile) ? JSON.parse(readFileSync(labelFile, "utf8")) : {};

const matches = (label: Label, finding: RunFinding): boolean =>
  label.failure_type === finding.failure_type && (label.step_id ?? finding.step_id) === finding.step_id;

const scores = new Map<string, { found: number; right: number; wrong: number; required: number; missed: number }>();
const scoreOf = (kind: string) =>
  getOrAdd(scores, kind, () => ({ found: 0, right: 0, wrong: 0, required: 0, missed: 0 }));

await inScratchWorkspace(async (workspace) => {
  await ingest(workspace, [folder]);
  const { runs } = await listRuns(workspace, { limit: Number.MAX_SAFE_INTEGER });
  const files = await sql(
    workspace,
    "SELECT DISTINCT trace_id, parse_filename(path) AS file FROM span_copies JOIN imports USING (import_id)",
  );
  const fileOf = new Map(files.map(({ trace_id, file }) => [trace_id, String(file)]));

  for (const { run_id, finding_count } of runs) {
    const findings = finding_count > 0 ? (await analyzeRun(workspace, run_id)).findings : [];
    const label = labels[run_id] ?? labels[fileOf.get(run_id) ?? ""];
    const { must = [], may = [] } = label ?? {};
    for (const finding of findings) {
      const isRight = [...must, ...may].some((each) => matches(each, finding));
      const score = scoreOf(finding.failure_type);
      score.found++;
      if (label) score[isRight ? "right" : "wrong"]++;
      const verdict = !label ? "unlabelled" : isRight ? "right" : "FALSE";
      if (values.list || verdict === "FALSE")
        console.log(verdict, run_id, finding.step_id, finding.failure_type, finding.severity, finding.message);
    }
    for (const required of must) {
      const isMissed = !findings.some((finding) => matches(required, finding));
      scoreOf(required.failure_type).required++;
      scoreOf(required.failure_type).missed += Number(isMissed);
      if (isMissed) console.log("MISSED", run_id, required.step_id ?? "", required.failure_type);
    }
  }
  console.log(`\n${runs.length} runs\n`);
});

const rate = (part: number, whole: number): string => (whole > 0 ? formatPercent(part / whole) : "-");
console.log("| Detector | Found | Right | False | Missed | Precision | Recall |\n|---|--:|--:|--:|--:|--:|--:|");
for (const [kind, { found, right, wrong, required, missed }] of [...scores].sort(([a], [b]) => (a < b ? -1 : 1))) {
  console.log(
    `| ${kind} | ${found} | ${right} | ${wrong} | ${missed} | ${rate(right, right + wrong)} | ${rate(required - missed, required)} |`,
  );
}
