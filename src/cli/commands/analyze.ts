import { AgentProfError } from "../../model/errors.js";
import { formatUsd, plural } from "../../model/format.js";
import type { Requests } from "../../stages/analyze/refresh.js";
import { type AnalyzerSettings, DEFAULT_CONFIG } from "../../workspace/config.js";
import { type Command, choice, command, inWorkspace, number, output, warn } from "../context.js";
import { ANALYZE_RUN_OPTIONS, type AnalyzeRunArguments, analyzeOneRun } from "./analyze-run.js";
import { RUN, runOf, withFormat } from "./run-options.js";

/** Each option is named for the config key that it overrides. */
const ANALYZER_COMMANDS: Record<
  Exclude<keyof AnalyzerSettings, "plugins">,
  [describe: string, options: Record<string, string>]
> = {
  retry_loops: ["A failing call repeated unchanged", { min_attempts: "Attempts that make a loop" }],
  duplicate_calls: [
    "A read or model call repeated with the same result",
    { min_repeats: "Repeats after the first call" },
  ],
  truncated_outputs: [
    "A cut or unparseable reply, asked for again",
    { max_calls_to_reask: "How many model calls later it may be asked again" },
  ],
  spec_violations: ["A span that breaks a configured contract", {}],
  cache_misses: [
    "Repeated prompt tokens paid for in full",
    { min_tokens: "The shortest cacheable prefix", lifetime_seconds: "How long the cache lives" },
  ],
  multi_agent_waste: [
    "Several agents, against a single-agent baseline",
    {
      baseline_mode: "A ratio, or real single-agent runs",
      baseline_ratio: "The share of the cost that one agent is assumed to need",
      min_agents: "Distinct agents in a run",
      min_overhead: "The smallest overhead to report, in dollars",
      min_baseline_matches: "Single-agent runs that make a baseline",
    },
  ],
  unused_tools: [
    "Tool definitions always sent and never called",
    { min_calls: "Calls needed to tell", min_runs: "Runs needed to tell" },
  ],
  oversized_results: [
    "A very large tool result that later calls carry",
    { min_tokens: "The size that counts as too large", cap_tokens: "The cap that the saving assumes" },
  ],
  hallucinated_tool_argument: ["An argument that is invented or breaks the schema", {}],
  ignored_tool_result: ["Carrying on as though a failed call had worked", {}],
  bad_retrieval: ["Answering from an empty or off-topic search", {}],
  stale_memory: ["Acting on outdated memory", {}],
  context_pollution: ["An answer that echoes off-topic passages", {}],
  excessive_retry: ["Many failed attempts at one target", { min_attempts: "Attempts that are too many" }],
  loop_detected: ["A cycle of calls that makes no progress", { min_repeats: "Rounds that make a loop" }],
  unsafe_write_action: ["A destructive call without a check", {}],
  permission_mismatch: ["A call outside the agent's scope", {}],
  final_answer_conflict: ["A claim of success after a failure", {}],
};

const dashed = (key: string): string => key.replaceAll("_", "-");

async function run(args: AnalyzeRunArguments, requests?: Requests): Promise<void> {
  const { analyze } = await import("../../operations/analysis.js");
  const { printFixes } = await import("../../sinks/terminal/report.js");
  const result = await inWorkspace(args, (workspace) => analyze(workspace, requests, { plugins: args.plugin }));
  for (const warning of result.warnings) await warn(warning);
  await output(args, result, (screen) => {
    screen.paragraph(
      `Found ${plural(result.issue_count, "issue")} in ${plural(result.affected_trace_count, "run")}: ` +
        `${formatUsd(result.claimed_cost_usd)} of waste and ${formatUsd(result.potential_savings_usd)} of potential savings.`,
    );
    printFixes(screen, result.fixes, result.fixes.length, result.fixes.length);
  });
}

const named = Object.entries(ANALYZER_COMMANDS).map(([key, [describe, options]]): Command => {
  const defaults: Record<string, unknown> = DEFAULT_CONFIG.analyzers[key as keyof AnalyzerSettings];
  const flags = Object.entries(options).map(([option, text]) => {
    const help = `${text} [default: ${defaults[option]}]`;
    return [
      dashed(option),
      option === "baseline_mode" ? choice(help, ["estimated", "observed"]) : number(help),
    ] as const;
  });
  return command(
    // The finding's kind, such as retry_loop, names its analyzer too.
    [dashed(key), key === "unused_tools" ? key : key.replace(/(?<=ss)es$|s$/, "")],
    describe,
    (yargs) => yargs.options(Object.fromEntries(flags)).example(`$0 analyze ${dashed(key)}`, ""),
    (args) =>
      run(withFormat(args as AnalyzeRunArguments), {
        [key]: Object.fromEntries(Object.keys(options).map((option) => [option, args[dashed(option)]])),
      }),
  );
});

export const analyzeCommand = command(
  "analyze [run]",
  "Diagnose one run, or run the analyzers over the store",
  (yargs) =>
    yargs
      .positional("run", { ...RUN, describe: "A run's id, a unique prefix of it, or latest" })
      .options(
        Object.fromEntries(
          Object.entries(ANALYZE_RUN_OPTIONS).map(([name, option]) => [name, { ...option, global: name === "format" }]),
        ) as unknown as typeof ANALYZE_RUN_OPTIONS,
      )
      .command(named)
      .example("$0 analyze", "Run every analyzer over the store")
      .example("$0 analyze latest --format json", "Why did the last run fail?"),
  (args) => {
    const one = runOf(args);
    if (one !== undefined) return analyzeOneRun(withFormat(args), one);
    const needsRun = ["output", "llm-url", "llm-model", "llm-detector", "dry-run"].find(
      (option) => args[option] !== undefined,
    );
    if (needsRun)
      throw new AgentProfError("usage", `--${needsRun} is for one run: name it, as in \`agentprof analyze latest\`.`);
    return run(withFormat(args));
  },
);
