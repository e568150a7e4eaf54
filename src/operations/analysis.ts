import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import type { Audit, Fix, Summary, Usd, WaterfallStep } from "../model/report/report.js";
import { readAudit } from "../queries/audit.js";
import { readFixes } from "../queries/issues.js";
import { readWaterfall } from "../queries/ledger.js";
import { plain } from "../queries/plain.js";
import { scopeOf } from "../queries/scope.js";
import { readSummary, readTotals } from "../queries/summary.js";
import { readPluginFailures } from "../sinks/store/derived/derived.js";
import { literalList, sumUsd } from "../sinks/store/sql.js";
import type { AnalyzerRequests, AnalyzerSettings } from "../stages/analyze/config.js";
import { ANALYZER_SETTINGS, configuredFor, everyAnalyzer } from "../stages/analyze/config.js";
import { ANALYZERS, builtInKinds } from "../stages/analyze/registry.js";
import { chooseFormats } from "../stages/decode/index.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface NormalizeResult extends Pick<Summary, "span_count" | "trace_count" | "total_cost_usd" | "tokens"> {
  audit: Audit;
}

/** Builds the canonical spans and traces, and audits the export. */
export async function normalize(
  workspace: Workspace,
  { source, signal }: Abortable & { source?: string } = {},
): Promise<NormalizeResult> {
  chooseFormats(source, workspace.config.sources.mappings);
  return withFreshStore(workspace, { signal }, async (store) => {
    const scope = scopeOf(store.db, { source });
    const { span_count, trace_count, total_cost_usd, tokens } = await readSummary(store, scope);
    const audit = await readAudit(scope, workspace.config.privacy.hash_inputs);
    return { span_count, trace_count, total_cost_usd, tokens, audit };
  });
}

export interface AnalyzeResult {
  /** The kinds that were looked for. The figures cover these alone. */
  analyzers: string[];
  issue_count: number;
  affected_trace_count: number;
  /** The sum of the issues, each taken alone. */
  wasted_cost_usd: Usd;
  claimed_cost_usd: Usd;
  potential_savings_usd: Usd;
  fixes: Fix[];
  /** Plugins that failed, and an analyzer that had nothing to check. */
  warnings: string[];
}

const MAX_FIXES = 50;
const NO_CONTRACTS = "Nothing was checked: agentprof.yml has no contracts under analyzers.spec_violations.";

/**
 * Runs the analyzers named, each with options over its config, or all that are enabled. Each replaces only its own
 * earlier results, and is kept up to date from then on.
 */
export async function analyze(
  workspace: Workspace,
  named?: AnalyzerRequests,
  { plugins = [], signal }: Abortable & { plugins?: string[] } = {},
): Promise<AnalyzeResult> {
  const { config } = workspace;
  const requests: Record<string, object> = named ? await checkRequests(named) : everyAnalyzer();
  const chosen = ANALYZERS.filter((analyzer) =>
    named ? analyzer.key in named : configuredFor(config, analyzer).enabled,
  );
  for (const analyzer of chosen) {
    if (!configuredFor(config, analyzer).enabled) requests[analyzer.key] = { ...requests[analyzer.key], enabled: true };
  }
  if (plugins.length > 0) requests.plugins = withPlugins(workspace, plugins);
  const kinds = builtInKinds(chosen);
  const ofKinds = named ? `list_contains(${literalList(kinds)}, kind)` : "true";
  const contracts =
    named?.spec_violations && (named.spec_violations.contracts ?? config.analyzers.spec_violations.contracts);

  return withFreshStore(workspace, { signal, requests, namedPlugins: plugins }, async ({ db }) => {
    const totals = await db.one<Omit<AnalyzeResult, "analyzers" | "fixes" | "warnings">>(`
      SELECT count(*) AS issue_count, count(DISTINCT trace_id) AS affected_trace_count,
        ${["wasted_cost_usd", "claimed_cost_usd", "potential_savings_usd"].map((column) => `${sumUsd(column)} AS ${column}`)}
      FROM issues WHERE ${ofKinds}`);
    return {
      analyzers: kinds,
      ...plain(totals),
      fixes: await readFixes(scopeOf(db), ofKinds, MAX_FIXES),
      warnings: [...(contracts?.length === 0 ? [NO_CONTRACTS] : []), ...(await readPluginFailures(db))],
    };
  });
}

/** The settings that run the configured plugins and these too. */
export function withPlugins({ config, root }: Workspace, paths: readonly string[]): AnalyzerSettings["plugins"] {
  const missing = paths.find((path) => !existsSync(resolve(root, path)));
  if (missing !== undefined) throw new AgentProfError("usage", `There is no plugin file ${missing}.`);
  return { enabled: true, modules: [...new Set([...config.analyzers.plugins.modules, ...paths])] };
}

async function checkRequests(named: AnalyzerRequests): Promise<Record<string, object>> {
  const { checkFlags } = await import("../config/validate.js");
  // Through JSON, to drop the options that were not given.
  return JSON.parse(JSON.stringify(checkFlags(ANALYZER_SETTINGS, named)));
}

export interface LedgerResult {
  entry_count: number;
  total_cost_usd: Usd;
  total_wasted_cost_usd: Usd;
  waterfall: WaterfallStep[];
}

export function costLedger(workspace: Workspace, { signal }: Abortable = {}): Promise<LedgerResult> {
  return withFreshStore(workspace, { signal }, async ({ db }) => {
    const scope = scopeOf(db);
    const waterfall = await readWaterfall(scope);
    const entry_count = waterfall.reduce((sum, step) => sum + step.entry_count, 0);
    return { entry_count, ...(await readTotals(scope)), waterfall };
  });
}
