import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { AgentProfError } from "../model/errors.js";
import { literalList } from "../sinks/store/sql.js";
import type { AnalyzerKey } from "../stages/analyze/analyzer.js";
import { readPluginFailures } from "../stages/analyze/plugins.js";
import { freshStore, type Requests } from "../stages/analyze/refresh.js";
import { ANALYZERS } from "../stages/analyze/registry.js";
import { chooseFormats } from "../stages/decode/index.js";
import { readAudit } from "../stages/query/audit.js";
import { readFixes } from "../stages/query/issues.js";
import { readWaterfall } from "../stages/query/ledger.js";
import { plain, sumUsd } from "../stages/query/plain.js";
import { applyScope } from "../stages/query/scope.js";
import { readSummary } from "../stages/query/summary.js";
import type { Audit, Fix, Summary, Usd, WaterfallStep } from "../stages/report/model.js";
import type { AnalyzerSettings } from "../workspace/config.js";
import type { Workspace } from "../workspace/workspace.js";

export interface NormalizeResult extends Pick<Summary, "span_count" | "trace_count" | "total_cost_usd" | "tokens"> {
  audit: Audit;
}

/** Builds the canonical spans and traces, and audits the export. */
export async function normalize(workspace: Workspace, { source }: { source?: string } = {}): Promise<NormalizeResult> {
  chooseFormats(source, workspace.config.sources.mappings);
  const store = await freshStore(workspace);
  await applyScope(store.db, { source });
  const { span_count, trace_count, total_cost_usd, tokens } = await readSummary(store);
  return {
    span_count,
    trace_count,
    total_cost_usd,
    tokens,
    audit: await readAudit(store.db, workspace.config.privacy.hash_inputs),
  };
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

export function everyAnalyzer(): Requests {
  return Object.fromEntries(ANALYZERS.map(({ key }) => [key, {}]));
}

/**
 * Runs the analyzers named, each with options over its config, or all that are enabled. Each replaces only its own
 * earlier results, and is kept up to date from then on.
 */
export async function analyze(
  workspace: Workspace,
  named?: Requests,
  { plugins = [] }: { plugins?: string[] } = {},
): Promise<AnalyzeResult> {
  const { analyzers: configured } = workspace.config;
  const requests: Record<string, object> = named ? await checkRequests(named) : everyAnalyzer();
  for (const key of Object.keys(named ?? {}) as AnalyzerKey[]) {
    if (!configured[key].enabled) requests[key] = { ...requests[key], enabled: true };
  }
  if (plugins.length > 0) requests.plugins = withPlugins(workspace, plugins);
  const { db } = await freshStore(workspace, "read", requests);
  await applyScope(db);
  const chosen = ANALYZERS.filter(({ key }) => (named ? key in named : configured[key].enabled));
  const kinds = chosen.flatMap(({ key, kind }) => (key === "plugins" ? [] : [kind]));
  const ofKinds = named ? `list_contains(${literalList(kinds)}, kind)` : "true";
  const totals = await db.one<Omit<AnalyzeResult, "analyzers" | "fixes" | "warnings">>(`
    SELECT count(*) AS issue_count, count(DISTINCT trace_id) AS affected_trace_count,
      ${["wasted_cost_usd", "claimed_cost_usd", "potential_savings_usd"].map((column) => `${sumUsd(column)} AS ${column}`)}
    FROM scope_issues WHERE ${ofKinds}`);
  const lacksContracts =
    named?.spec_violations && (named.spec_violations.contracts ?? configured.spec_violations.contracts).length === 0;
  return {
    analyzers: kinds,
    ...plain(totals),
    fixes: await readFixes(db, ofKinds, MAX_FIXES),
    warnings: [...(lacksContracts ? [NO_CONTRACTS] : []), ...(await readPluginFailures(db))],
  };
}

/** The settings that run the configured plugins and these too. */
export function withPlugins({ config, root }: Workspace, paths: readonly string[]): AnalyzerSettings["plugins"] {
  const missing = paths.find((path) => !existsSync(resolve(root, path)));
  if (missing !== undefined) throw new AgentProfError("usage", `There is no plugin file ${missing}.`);
  return { enabled: true, modules: [...new Set([...config.analyzers.plugins.modules, ...paths])] };
}

async function checkRequests(named: Requests): Promise<Record<string, object>> {
  const { checkConfig } = await import("../workspace/config-schema.js");
  const asFlag = (path: string): string => `--${path.split(".").at(-1)?.replaceAll("_", "-")}`;
  return JSON.parse(JSON.stringify(checkConfig({ analyzers: named }, "Invalid option", asFlag).analyzers));
}

export interface LedgerResult {
  entry_count: number;
  total_cost_usd: Usd;
  total_wasted_cost_usd: Usd;
  waterfall: WaterfallStep[];
}

export async function costLedger(workspace: Workspace): Promise<LedgerResult> {
  const { db } = await freshStore(workspace);
  await applyScope(db);
  const waterfall = await readWaterfall(db);
  const totals = await db.one<Pick<LedgerResult, "total_cost_usd" | "total_wasted_cost_usd">>(`
    SELECT (SELECT ${sumUsd("cost_usd")} FROM counted_traces) AS total_cost_usd,
      (SELECT ${sumUsd("amount_usd")} FROM claims) AS total_wasted_cost_usd`);
  return { entry_count: waterfall.reduce((sum, step) => sum + step.entry_count, 0), ...plain(totals), waterfall };
}
