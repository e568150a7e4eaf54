import type { AnyAnalyzer, Category } from "./analyzer.js";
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
const REGISTRY = [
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
] as const;

export const ANALYZERS: readonly AnyAnalyzer[] = REGISTRY;

/** The options of each analyzer, by its key. */
export type OptionsByKey = { [Each in (typeof REGISTRY)[number] as Each["key"]]: Each["options"] };

/** The settings of the analyzers to run, by key. It is plain data, for the workers. */
export type AnalyzerChoice = Partial<Record<string, { enabled: boolean }>>;

export function kindsOf(category: Category): string[] {
  return ANALYZERS.filter((analyzer) => analyzer.category === category).map(({ kind }) => kind);
}

/** Plugins name their own kinds. */
export function analyzerOfKind(kind: string): AnyAnalyzer {
  return ANALYZERS.find((analyzer) => analyzer.kind === kind) ?? plugins;
}

/** The analyzers that have settings, each with its own. */
export function selected(selection: AnalyzerChoice): { analyzer: AnyAnalyzer; settings: { enabled: boolean } }[] {
  return ANALYZERS.flatMap((analyzer) => {
    const settings = selection[analyzer.key];
    return settings ? [{ analyzer, settings }] : [];
  });
}

export function builtInKinds(analyzers: readonly AnyAnalyzer[]): string[] {
  return analyzers.filter(({ category }) => category !== "custom").map(({ kind }) => kind);
}
