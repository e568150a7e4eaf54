import type { AnalyzerSettings } from "../../workspace/config.js";
import type { AnalyzerKey, AnyAnalyzer } from "./analyzer.js";
import { cacheMisses } from "./cache/index.js";
import { duplicateCalls } from "./duplicate-calls.js";
import { multiAgentWaste } from "./multi-agent-waste.js";
import { oversizedResults } from "./oversized-results.js";
import { retryLoops } from "./retry-loops.js";
import { specViolations } from "./spec-violations.js";
import { truncatedOutputs } from "./truncated-outputs.js";
import { unusedTools } from "./unused-tools.js";

/** In the order in which they claim a dollar that several of them name. */
export const ANALYZERS: readonly AnyAnalyzer[] = [
  retryLoops,
  duplicateCalls,
  truncatedOutputs,
  specViolations,
  cacheMisses,
  multiAgentWaste,
  oversizedResults,
  unusedTools,
];

export function analyzerOfKind(kind: string): AnyAnalyzer {
  return ANALYZERS.find((analyzer) => analyzer.kind === kind) as AnyAnalyzer;
}

/** The analyzers that have settings, each with its own. */
export function selected(settings: Partial<AnalyzerSettings>): [AnyAnalyzer, AnalyzerSettings[AnalyzerKey]][] {
  return ANALYZERS.flatMap((analyzer) => {
    const own = settings[analyzer.key];
    return own ? [[analyzer, own]] : [];
  });
}
