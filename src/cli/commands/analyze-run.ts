import { AgentProfError } from "../../model/errors.js";
import { toJson } from "../../model/json-text.js";
import { choice, flag, type GlobalArguments, inWorkspace, output, text, warn } from "../context.js";
import { deliver, OUTPUT_FILE, TEXT_OR_JSON } from "./run-options.js";

export const ANALYZE_RUN_OPTIONS = {
  format: TEXT_OR_JSON,
  output: OUTPUT_FILE,
  plugin: {
    type: "string",
    requiresArg: true,
    describe: "A module of detectors; may be repeated",
    coerce: (paths: string | string[]) => [paths].flat(),
  },
  "llm-url": text("Ask the model at this OpenAI-compatible URL too"),
  "llm-model": text("The model to ask"),
  "llm-key-env": text("The variable that holds its key [default: AGENTPROF_LLM_API_KEY]"),
  "llm-detector": choice("Use only this LLM-assisted detector", ["llm_failure_classifier", "llm_root_cause"]),
  "dry-run": flag("Print what would be sent to the model, and send nothing"),
} as const;

export interface AnalyzeRunArguments extends GlobalArguments {
  output?: string;
  plugin?: string[];
  llmUrl?: string;
  llmModel?: string;
  llmKeyEnv?: string;
  llmDetector?: "llm_failure_classifier" | "llm_root_cause";
  dryRun?: boolean;
}

export async function analyzeOneRun(args: AnalyzeRunArguments, run: string): Promise<void> {
  const { analyzeRun, llmPrompts } = await import("../../operations/analyze-run.js");
  const llmDetectors = args.llmDetector && [args.llmDetector];
  if (args.dryRun) {
    const prompts = await inWorkspace(args, (workspace) => llmPrompts(workspace, run, llmDetectors));
    return output(args, { prompts }, (screen) => {
      for (const { detector, prompt } of prompts) {
        screen.heading(`${detector} would send:`);
        for (const line of prompt.split("\n")) screen.line(line);
      }
    });
  }
  const { llmUrl: url, llmModel: model, llmKeyEnv = "AGENTPROF_LLM_API_KEY" } = args;
  if (!url && (model || llmDetectors))
    throw new AgentProfError("usage", "Name the model's server with --llm-url. There is no default.");
  const llm = url
    ? (await import("../../features/llm/openai-client.js")).openAiClient({ url, model, key: process.env[llmKeyEnv] })
    : undefined;
  const diagnosis = await inWorkspace(args, (workspace) =>
    analyzeRun(workspace, run, { plugins: args.plugin, llm, llmDetectors }),
  );
  for (const warning of diagnosis.warnings) await warn(warning);

  const { Screen } = await import("../../sinks/terminal/screen.js");
  const screen = new Screen(args.output ? {} : process.stdout).line([diagnosis.run_id, "bold"]);
  (await import("../../sinks/terminal/run.js")).printDiagnosis(screen, diagnosis);
  await deliver(args.json ? `${toJson(diagnosis)}\n` : screen.toString(), args.output);
}
