import { AgentProfError } from "../../model/errors.js";
import { dashed, formatUsd, plural } from "../../model/format.js";
import type { AnyAnalyzer } from "../../stages/analyze/analyzer.js";
import type { AnalyzerRequests } from "../../stages/analyze/config.js";
import { type Command, choice, command, failureKinds, inWorkspace, number, output, warn } from "../context.js";
import { ANALYZE_RUN_OPTIONS, type AnalyzeRunArguments, analyzeOneRun } from "./analyze-run.js";
import { RUN, runOf, withFormat } from "./run-options.js";

async function run(args: AnalyzeRunArguments, requests?: AnalyzerRequests): Promise<void> {
  const { analyze } = await import("../../operations/analysis.js");
  const { printFixes } = await import("../../sinks/terminal/report.js");
  const failures = await failureKinds();
  const result = await inWorkspace(args, (workspace) => analyze(workspace, requests, { plugins: args.plugin }));
  for (const warning of result.warnings) await warn(warning);
  await output(args, result, (screen) => {
    screen.paragraph(
      `Found ${plural(result.issue_count, "issue")} in ${plural(result.affected_trace_count, "run")}: ` +
        `${formatUsd(result.claimed_cost_usd)} of waste and ${formatUsd(result.potential_savings_usd)} of potential savings.`,
    );
    printFixes(screen, result.fixes, failures, result.fixes.length, result.fixes.length);
  });
}

/** Each flag is named for the config key that it overrides. */
function analyzerCommand({ key, kind, help, options }: AnyAnalyzer): Command {
  const settable = Object.entries(options).filter(([, option]) => option.choices || typeof option.default === "number");
  const flags = settable.map(([name, option]) => {
    const describe = `${option.help} [default: ${option.default}]`;
    return [dashed(name), option.choices ? choice(describe, option.choices) : number(describe)] as const;
  });
  return command(
    // The finding's kind, such as retry_loop, names its analyzer too.
    [dashed(key), kind],
    help,
    (yargs) => yargs.options(Object.fromEntries(flags)).example(`$0 analyze ${dashed(key)}`, ""),
    (args) => {
      const given = Object.fromEntries(settable.map(([name]) => [name, args[dashed(name)]]));
      return run(withFormat(args as AnalyzeRunArguments), { [key]: given });
    },
  );
}

export const analyzeCommand = command(
  "analyze [run]",
  "Diagnose one run, or run the analyzers over the store",
  async (yargs) => {
    const { ANALYZERS } = await import("../../stages/analyze/registry.js");
    return yargs
      .positional("run", { ...RUN, describe: "A run's id, a unique prefix of it, or latest" })
      .options(
        Object.fromEntries(
          Object.entries(ANALYZE_RUN_OPTIONS).map(([name, option]) => [name, { ...option, global: name === "format" }]),
        ) as unknown as typeof ANALYZE_RUN_OPTIONS,
      )
      .command(ANALYZERS.filter(({ category }) => category !== "custom").map(analyzerCommand))
      .example("$0 analyze", "Run every analyzer over the store")
      .example("$0 analyze latest --format json", "Why did the last run fail?");
  },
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
