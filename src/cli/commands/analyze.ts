import { formatUsd, plural } from "../../model/format.js";
import type { Requests } from "../../stages/analyze/refresh.js";
import { type AnalyzerSettings, DEFAULT_CONFIG } from "../../workspace/config.js";
import { type Command, choice, command, type GlobalArguments, inWorkspace, number, output } from "../context.js";

/** Each option is named for the config key that it overrides. */
const ANALYZER_COMMANDS: Record<keyof AnalyzerSettings, [describe: string, options: Record<string, string>]> = {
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
};

const dashed = (key: string): string => key.replaceAll("_", "-");

async function run(args: GlobalArguments, requests?: Requests): Promise<void> {
  const { analyze } = await import("../../operations/analysis.js");
  const { printFixes } = await import("../../sinks/terminal/report.js");
  const result = await inWorkspace(args, (workspace) => analyze(workspace, requests));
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
    [...new Set([dashed(key), dashed(key).replace(/(?<=ss)es$|s$/, ""), key.replace(/(?<=ss)es$|s$/, "")])],
    describe,
    (yargs) => yargs.options(Object.fromEntries(flags)).example(`$0 analyze ${dashed(key)}`, ""),
    (args) =>
      run(args as GlobalArguments, {
        [key]: Object.fromEntries(Object.keys(options).map((option) => [option, args[dashed(option)]])),
      }),
  );
});

export const analyzeCommand = command(
  "analyze",
  "Run every analyzer, or the one named",
  (yargs) => yargs.command(named).example("$0 analyze", "Run them all"),
  (args) => run(args),
);
