import { askLlm, buildPrompt, LLM_DETECTORS, type LlmClient, type LlmDetector } from "../features/llm/detectors.js";
import type { Abortable } from "../model/abort.js";
import { unlessAborted } from "../model/abort.js";
import type { Diagnosis, RunFinding } from "../model/runs/diagnosis.js";
import { sanitizeRun } from "../privacy/sanitize.js";
import { diagnose, readRunFindings } from "../queries/runs/diagnosis.js";
import { runDocument } from "../queries/runs/document.js";
import { loadRun } from "../queries/runs/load.js";
import { resolveRun } from "../queries/runs/resolve.js";
import { readPluginFailures } from "../sinks/store/derived/derived.js";
import { literal } from "../sinks/store/sql.js";
import type { Store } from "../sinks/store/store.js";
import { resolveRequests } from "../stages/analyze/config.js";
import { plugins as pluginAnalyzer } from "../stages/analyze/plugins.js";
import { withPlugins } from "./analysis.js";
import { withAnalyzedStore } from "./refresh/fresh-store.js";
import { tryAnalyzer } from "./refresh/passes.js";
import { runnablePlugins } from "./refresh/plugin-trust.js";
import { sanitizedRun } from "./run-files.js";
import type { Workspace } from "./workspace/workspace.js";

export interface AnalyzeRunOptions extends Abortable {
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
  const { plugins = [], llm, llmDetectors = LLM_DETECTORS, signal } = options;
  const read = async (store: Store) => {
    const { db } = store;
    const run = await loadRun(db, await resolveRun(db, reference));
    const traceId = run.trace.trace_id;
    const found =
      plugins.length > 0
        ? await tryPlugins(workspace, store, traceId, plugins)
        : { findings: await readRunFindings(db, traceId), warnings: await readPluginFailures(db) };
    return { run, found, document: llm && sanitizeRun(await runDocument(db, run), workspace.policySettings()) };
  };
  const { run, found, document } = await withAnalyzedStore(
    workspace,
    options,
    read,
    plugins.length > 0 ? "alone" : "read",
  );

  // A model may be slow, so it is asked after the store has been let go.
  const results = [found];
  if (llm && document) {
    for (const detector of llmDetectors) results.push(await unlessAborted(askLlm(document, detector, llm), signal));
  }
  return diagnose(
    run,
    results.flatMap(({ findings }) => findings),
    results.flatMap(({ warnings }) => warnings),
  );
}

async function tryPlugins(
  workspace: Workspace,
  store: Store,
  traceId: string,
  paths: string[],
): Promise<{ findings: RunFinding[]; warnings: string[] }> {
  const { db } = store;
  const modules = runnablePlugins(workspace, withPlugins(workspace, paths).modules, paths);
  const settings = resolveRequests(workspace.config, workspace.root, {
    plugins: { enabled: true, modules },
  }).plugins;
  const builtIn = await readRunFindings(db, traceId, "(FROM issues WHERE analyzer <> 'plugins')");
  const trial = { analyzer: pluginAnalyzer, settings, scope: `trace_id = ${literal(traceId)}` };
  return tryAnalyzer(workspace, store, trial, async (found) => {
    const unclaimed = `(SELECT *, saving_usd AS claimed_cost_usd, saving_usd AS potential_savings_usd FROM ${found})`;
    const unstored = (await readRunFindings(db, traceId, unclaimed)).map((finding) => ({ ...finding, issue_id: null }));
    return { findings: [...builtIn, ...unstored], warnings: await readPluginFailures(db) };
  });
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
