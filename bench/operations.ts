// Every command that needs no network, with its library call and what its result must agree with.
import type * as library from "../src/index.js";
import { toMicroDollars, totalsOf } from "./check.js";
import { CLI, runNode, script } from "./measure.js";
import { BASELINE, type BenchStore, type StoreTruth } from "./stores.js";

/** `ok` stands in where the generator knows nothing of the result. */
type Reported = Partial<StoreTruth & { ok: boolean }>;

export interface Operation<Result = never> {
  /** Arguments that follow those in its name. */
  args?: (store: BenchStore) => string[];
  call?: (agentprof: typeof library, workspace: library.Workspace, store: BenchStore) => Promise<unknown>;
  /** Of the result: the JSON that is printed or returned, or with `isText` all that is printed. */
  read: (result: Result) => Reported;
  isText?: boolean;
  /** It leaves the workspace changed, so it gets a copy. */
  changes?: boolean;
  /** Untimed Node commands to run in that copy first. */
  before?: string[][];
}

const AGENT = script("agent.js");
const WITH_AGENT = ["--", process.execPath, AGENT];
const WITH_LESSON = { changes: true, before: [[AGENT], [CLI, "extract-experience", "latest"]] };
const WITH_RECORDING = { changes: true, before: [[AGENT], [CLI, "list"]] };
const COUNT_QUERY = "SELECT count(*) AS span_count, sum(cost_usd) AS total_cost_usd FROM normalized_spans";

const spend = (result: { total_cost_usd: string }): Reported => ({
  microDollars: toMicroDollars(result.total_cost_usd),
});
const spans = (result: { span_count: number }): Reported => ({ spans: result.span_count });
const runs = (result: { runs: number }): Reported => ({ traces: result.runs });
const latest = (result: { run_id: string }): Reported => ({ latestRun: result.run_id });
const document = (result: { run: { run_id: string } }): Reported => latest(result.run);
const tables = ({ tables }: library.StoreStats): Reported => ({ spans: tables.normalized_spans });
const report = ({ summary }: { summary: library.Summary }): Reported => totalsOf(summary);
const ok = (result: { ok: boolean }): Reported => ({ ok: result.ok });
const lessons = (result: { lessons: unknown[] }): Reported => ({ ok: result.lessons.length > 0 });
const pruned = (result: library.PruneResult): Reported => ({ earlierRuns: result.trace_count });
const retryLoops = (fixes: library.Fix[]): Reported => ({
  retryLoops: fixes.reduce((sum, fix) => sum + (fix.kind === "retry_loop" ? fix.issue_count : 0), 0),
});

function firstLesson(root: string): string {
  const [, stdout] = runNode([CLI, "memory", "list", "--json"], root);
  return JSON.parse(stdout).lessons[0].experience_id;
}

const top = (by: library.Dimension): [string, Operation] => [
  `top --by ${by}`,
  { call: (agentprof, workspace) => agentprof.top(workspace, { by }), read: spend },
];

const whatIf = (options: library.WhatIfOptions): Operation => ({
  call: (agentprof, workspace) => agentprof.whatIf(workspace, options),
  read: spend,
});

/** By the start of the command line. */
export const OPERATIONS: Record<string, Operation> = {
  profile: {
    args: ({ input }) => [input],
    call: async (agentprof, workspace, { input }) => (await agentprof.profile(workspace, [input])).report,
    read: report,
    changes: true,
  },
  ingest: {
    args: ({ input }) => [input],
    call: (agentprof, workspace, { input }) => agentprof.ingest(workspace, [input]),
    read: (result: library.IngestSummary) => ({ ok: result.unchanged_file_count === 1 }),
  },
  "import run.json": {
    read: (result: library.IngestSummary) => ({ ok: result.run_count === 1 }),
    changes: true,
    before: [[CLI, "export", "latest", "--output", "run.json"]],
  },
  normalize: { call: (agentprof, workspace) => agentprof.normalize(workspace), read: spans },
  analyze: {
    call: (agentprof, workspace) => agentprof.analyze(workspace),
    read: ({ fixes }: library.AnalyzeResult) => retryLoops(fixes),
  },
  "analyze excessive-retry --min-attempts 2": {
    call: (agentprof, workspace) => agentprof.analyze(workspace, { excessive_retry: { min_attempts: 2 } }),
    read: (result: library.AnalyzeResult) => ({ retryLoops: result.issue_count }),
    changes: true,
  },
  ...Object.fromEntries((["agent", "tool", "context", "trace", "user", "day"] as const).map(top)),
  "explain 1": {
    call: (agentprof, workspace) => agentprof.explain(workspace, "1"),
    read: ({ fix, issues }: library.Explanation) => ({ ok: fix.rank === 1 && issues.length > 0 }),
  },
  "what-if --model gpt-5-mini": whatIf({ model: "gpt-5-mini" }),
  "what-if --cache": whatIf({ cache: true }),
  "what-if --cap-tool-results 10": whatIf({ capToolResults: 10 }),
  "cost ledger": { call: (agentprof, workspace) => agentprof.costLedger(workspace), read: spend },
  list: {
    call: (agentprof, workspace) => agentprof.listRuns(workspace),
    read: (result: { runs: unknown[]; omitted: number }) => ({ traces: result.runs.length + result.omitted }),
  },
  "show latest": {
    call: (agentprof, workspace) => agentprof.showRun(workspace),
    read: (result: library.ShownRun) => ({ ...document(result), latestRunSpans: result.spans.length }),
  },
  "analyze latest": { call: (agentprof, workspace) => agentprof.analyzeRun(workspace), read: latest },
  "replay latest": { read: document },
  replay: { args: () => ["latest", ...WITH_AGENT], read: ok, ...WITH_RECORDING },
  "fork latest --from 2": { args: () => WITH_AGENT, read: ok, ...WITH_RECORDING },
  diff: {
    args: ({ truth }) => [truth.earlyRun, "latest"],
    call: (agentprof, workspace, { truth }) => agentprof.diffRuns(workspace, truth.earlyRun, "latest"),
    read: ({ a, b }: library.RunDiff) => ({ earlyRun: a.run_id, ...latest(b) }),
  },
  "stats --limit 10000000": {
    call: (agentprof, workspace) => agentprof.runStats(workspace, { limit: 10_000_000 }),
    read: (result: library.RunStats) => ({ traces: result.total_runs }),
  },
  "export latest": {
    call: async (agentprof, workspace) => JSON.parse(await agentprof.exportRun(workspace)),
    read: document,
  },
  "export latest --format otlp": {
    read: (text: string) => ({ latestRun: /"traceId": "(\w+)"/.exec(text)?.[1] }),
    isText: true,
  },
  "export --format speedscope": {
    call: (agentprof, workspace) => agentprof.exportSpeedscope(workspace),
    read: ({ profiles }: { profiles: [{ endValue: number }] }) => ({ microDollars: Math.round(profiles[0].endValue) }),
  },
  "sanitize latest": { read: document },
  "extract-experience latest": {
    call: (agentprof, workspace) => agentprof.extractExperience(workspace),
    read: latest,
    changes: true,
  },
  "memory list": { read: lessons, ...WITH_LESSON },
  "memory search get_order": { read: lessons, ...WITH_LESSON },
  "memory forget": {
    args: ({ root }) => [firstLesson(root)],
    read: (result: { experience_id: string }) => ({ ok: result.experience_id.startsWith("exp_") }),
    ...WITH_LESSON,
  },
  "baseline save": {
    args: () => [BASELINE],
    call: (agentprof, workspace) => agentprof.saveBaseline(workspace, BASELINE),
    read: runs,
  },
  "baseline list": { read: ({ baselines }: { baselines: [library.ListedBaseline] }) => runs(baselines[0]) },
  "baseline diff": {
    args: () => [BASELINE],
    call: (agentprof, workspace) => agentprof.diffBaselines(workspace, BASELINE),
    read: ({ after }: library.Diff) => runs(after),
  },
  "baseline delete": { args: () => [BASELINE], read: runs, changes: true },
  "check --max-regression 10%": {
    args: () => ["--baseline", BASELINE],
    call: (agentprof, workspace) => agentprof.check(workspace, [], { baseline: BASELINE, maxRegression: "10%" }),
    read: runs,
  },
  sql: {
    args: () => [COUNT_QUERY],
    call: (agentprof, workspace) => agentprof.sql(workspace, COUNT_QUERY),
    read: ([row]: [{ span_count: number; total_cost_usd: string }]) => ({ ...spans(row), ...spend(row) }),
  },
  "sql --csv": {
    args: () => ["FROM normalized_spans"],
    read: (text: string) => ({ spans: text.split("\n").length - 2 }),
    isText: true,
  },
  "report generate": {
    call: async (agentprof, workspace) => (await agentprof.generateReport(workspace)).report,
    read: report,
    changes: true,
  },
  "report generate --all": { read: report, changes: true },
  "report list": { read: ({ reports }: { reports: [library.ListedReport] }) => report(reports[0]) },
  "report show latest": { read: report },
  "store stats": { call: (agentprof, workspace) => agentprof.storeStats(workspace), read: tables },
  "store export parquet": { read: tables, changes: true },
  "ingest parquet --db merged.duckdb": {
    read: spans,
    changes: true,
    before: [[CLI, "store", "export", "parquet"]],
  },
  "store prune --dry-run": { args: ({ truth }) => ["--before", truth.earlyRunStart], read: pruned },
  "store prune": { args: ({ truth }) => ["--before", truth.earlyRunStart], read: pruned, changes: true },
  "store reset --yes": { read: (text: string) => ({ ok: text.startsWith("Reset") }), isText: true, changes: true },
  init: { read: (result: library.InitResult) => ({ ok: result.config_written }), changes: true },
  doctor: { read: ok },
  completion: { read: (text: string) => ({ ok: text.includes("agentprof") }), isText: true },
};
