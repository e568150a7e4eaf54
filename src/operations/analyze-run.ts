import { literal } from "../sinks/store/sql.js";
import type { Store } from "../sinks/store/store.js";
import { plugins as pluginAnalyzer, readPluginFailures } from "../stages/analyze/plugins.js";
import { runTracePass } from "../stages/analyze/runner.js";
import { type Diagnosis, diagnose, type RunFinding, readRunFindings } from "../stages/runs/diagnosis.js";
import { runDocument, sanitizeRun } from "../stages/runs/document.js";
import { askLlm, buildPrompt, LLM_DETECTORS, type LlmClient, type LlmDetector } from "../stages/runs/llm.js";
import { loadRun } from "../stages/runs/load.js";
import { resolveRun } from "../stages/runs/resolve.js";
import { protectionFor } from "../workspace/protection.js";
import type { Workspace } from "../workspace/workspace.js";
import { withPlugins } from "./analysis.js";
import { sanitizedRun } from "./run-files.js";
import { analyzedStore } from "./runs.js";

export interface AnalyzeRunOptions {
  /** Paths of plugin modules to run beside the configured ones. Their findings are not stored. */
  plugins?: string[];
  /** Turns on the LLM-assisted detectors. Only redacted text reaches it, and their findings are not stored. */
  llm?: LlmClient;
  /** Default: both. */
  llmDetectors?: readonly LlmDetector[];
}

export async function analyzeRun(
  workspace: Workspace,
  reference?: string,
  options: AnalyzeRunOptions = {},
): Promise<Diagnosis> {
  const { plugins = [], llm, llmDetectors = LLM_DETECTORS } = options;
  const store = await analyzedStore(workspace, plugins.length > 0 ? "write" : "read");
  const { db } = store;
  const run = await loadRun(db, await resolveRun(db, reference));
  const traceId = run.trace.trace_id;
  const results =
    plugins.length > 0
      ? [await tryPlugins(workspace, store, traceId, plugins)]
      : [{ findings: await readRunFindings(db, traceId), warnings: await readPluginFailures(db) }];
  if (llm) {
    const document = sanitizeRun(await runDocument(db, run), protectionFor(workspace, false));
    for (const detector of llmDetectors) results.push(await askLlm(document, detector, llm));
  }
  return diagnose(
    run,
    results.flatMap(({ findings }) => findings),
    results.flatMap(({ warnings }) => warnings),
  );
}

function tryPlugins(
  workspace: Workspace,
  store: Store,
  traceId: string,
  paths: string[],
): Promise<{ findings: RunFinding[]; warnings: string[] }> {
  const { db } = store;
  const scope = `trace_id = ${literal(traceId)}`;
  const plugins = pluginAnalyzer.resolve?.(withPlugins(workspace, paths), workspace);
  return db.transaction(async () => {
    await db.run(`DELETE FROM findings WHERE analyzer = 'plugins' AND ${scope}; DELETE FROM plugin_failures`);
    const stored = await readRunFindings(db, traceId);
    await runTracePass(workspace, store, { scope, normalize: false, analyzers: { plugins } });
    const unclaimed =
      "(SELECT *, saving_usd AS claimed_cost_usd, saving_usd AS potential_savings_usd FROM findings WHERE analyzer = 'plugins')";
    const found = await readRunFindings(db, traceId, unclaimed);
    return {
      findings: [...stored, ...found.map((finding) => ({ ...finding, issue_id: null }))],
      warnings: await readPluginFailures(db),
    };
  }, "ROLLBACK");
}

/** Exactly what the LLM-assisted detectors would send. Nothing is sent. */
export async function llmPrompts(
  workspace: Workspace,
  reference?: string,
  detectors: readonly LlmDetector[] = LLM_DETECTORS,
): Promise<{ detector: LlmDetector; prompt: string }[]> {
  const document = await sanitizedRun(workspace, reference);
  return detectors.map((detector) => ({ detector, prompt: buildPrompt(document, detector) }));
}
