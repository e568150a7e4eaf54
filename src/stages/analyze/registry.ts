import type { AnalyzerSettings } from "../../workspace/config.js";
import type { AnalyzerKey, AnyAnalyzer } from "./analyzer.js";
import { cacheMisses } from "./cache/index.js";
import { duplicateCalls } from "./duplicate-calls.js";
import { badRetrieval } from "./failures/bad-retrieval.js";
import { contextPollution } from "./failures/context-pollution.js";
import { excessiveRetry } from "./failures/excessive-retry.js";
import { finalAnswerConflict } from "./failures/final-answer-conflict.js";
import { hallucinatedToolArgument } from "./failures/hallucinated-tool-argument.js";
import { ignoredToolResult } from "./failures/ignored-tool-result.js";
import { loopDetected } from "./failures/loop-detected.js";
import { permissionMismatch } from "./failures/permission-mismatch.js";
import { staleMemory } from "./failures/stale-memory.js";
import { unsafeWriteAction } from "./failures/unsafe-write-action.js";
import { multiAgentWaste } from "./multi-agent-waste.js";
import { oversizedResults } from "./oversized-results.js";
import { plugins } from "./plugins.js";
import { retryLoops } from "./retry-loops.js";
import { specViolations } from "./spec-violations.js";
import { truncatedOutputs } from "./truncated-outputs.js";
import { unusedTools } from "./unused-tools.js";

/** In the order in which they claim a dollar that several of them name. */
export const ANALYZERS: readonly AnyAnalyzer[] = [
  retryLoops,
  duplicateCalls,
  loopDetected,
  excessiveRetry,
  truncatedOutputs,
  specViolations,
  hallucinatedToolArgument,
  ignoredToolResult,
  finalAnswerConflict,
  badRetrieval,
  contextPollution,
  staleMemory,
  unsafeWriteAction,
  permissionMismatch,
  plugins,
  cacheMisses,
  multiAgentWaste,
  oversizedResults,
  unusedTools,
];

export function analyzerOfKind(kind: string): AnyAnalyzer {
  return ANALYZERS.find((analyzer) => analyzer.kind === kind) ?? plugins;
}

/** The analyzers that have settings, each with its own. */
export function selected(settings: Partial<AnalyzerSettings>): [AnyAnalyzer, AnalyzerSettings[AnalyzerKey]][] {
  return ANALYZERS.flatMap((analyzer) => {
    const own = settings[analyzer.key];
    return own ? [[analyzer, own]] : [];
  });
}
