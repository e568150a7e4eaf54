import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import { formatCount, plural } from "../model/format.js";
import { formatMoney, type Money } from "../model/money.js";
import type { Usd } from "../model/report/report.js";
import type { Filter } from "../queries/filter.js";
import { reprice } from "../queries/reprice.js";
import type { Scope } from "../queries/scope.js";
import { isNamed, scopeOf } from "../queries/scope.js";
import { analyzersRun } from "../sinks/store/derived/derived.js";
import { literal, sumUsd } from "../sinks/store/sql.js";
import type { Store } from "../sinks/store/store.js";
import { cacheMisses } from "../stages/analyze/cache/index.js";
import { oversizedResults } from "../stages/analyze/oversized-results.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Trial } from "./refresh/passes.js";
import { tryAnalyzer } from "./refresh/passes.js";
import type { Workspace } from "./workspace/workspace.js";

export interface WhatIfOptions extends Filter, Abortable {
  /** Reprice model calls as this model. */
  model?: string;
  /** With `model`: only the calls whose model's name starts with this. */
  from?: string;
  /** Read every repeated prefix from a cache. */
  cache?: boolean;
  /** Cut each tool result to this many tokens. */
  capToolResults?: number;
}

export interface Scenario {
  scenario: "model" | "cache" | "cap_tool_results";
  description: string;
  projected_cost_usd: Usd;
  /** Negative when the change costs more. */
  saving_usd: Usd;
}

export interface WhatIfResult {
  filter: Filter;
  total_cost_usd: Usd;
  /** Each is priced alone, so their savings do not add up. */
  scenarios: Scenario[];
  caveat: string;
}

const CAVEAT =
  "These figures reprice the recorded tokens. agentprof cannot judge quality: another model or a shorter result may answer worse, or need more turns.";

export async function whatIf(workspace: Workspace, options: WhatIfOptions): Promise<WhatIfResult> {
  const { model, from, cache, capToolResults: cap } = options;
  if (!model && !cache && cap === undefined)
    throw new AgentProfError("usage", "Name a change: --model NAME, --cache or --cap-tool-results TOKENS.");
  if (from && !model) throw new AgentProfError("usage", "--from goes with --model.");
  if (cap !== undefined && !(Number.isSafeInteger(cap) && cap > 0))
    throw new AgentProfError("usage", "--cap-tool-results must be a whole number of tokens.");

  const use = cache || cap ? "alone" : "read";
  return withFreshStore(workspace, { signal: options.signal, use }, (store) =>
    priceScenarios(workspace, store, options),
  );
}

async function priceScenarios(workspace: Workspace, store: Store, options: WhatIfOptions): Promise<WhatIfResult> {
  const { model, from, cache, capToolResults: cap } = options;
  const { config } = workspace;
  const scope = scopeOf(store.db, options);
  const { total } = await store.db.one<{ total: Money }>(`SELECT ${sumUsd("cost_usd")} AS total FROM ${scope.spans}`);
  const scenarios: Scenario[] = [];
  const add = (scenario: Scenario["scenario"], description: string, saving: Money): void => {
    scenarios.push({
      scenario,
      description,
      projected_cost_usd: formatMoney(total - saving),
      saving_usd: formatMoney(saving),
    });
  };
  if (model) {
    const { calls, saving } = await reprice(scope, config.pricing, model, from);
    add("model", `${plural(calls, "call")}${from ? ` of ${from}` : ""} priced as ${model}`, saving);
  }
  if (cache) {
    const trial = { analyzer: cacheMisses, settings: config.analyzers.cache_misses, scope: "true" };
    add("cache", "Every repeated prefix read from a cache", await savingFound(workspace, store, scope, trial));
  }
  if (cap) {
    const settings = { enabled: true, min_tokens: cap, cap_tokens: cap };
    // No result can be over the cap in a run where all the results of each tool are not.
    const among = `trace_id IN (SELECT trace_id FROM ${scope.traces} SEMI JOIN
      (FROM context_costs WHERE source = 'tool_results' AND tokens > ${cap}) USING (trace_id))`;
    const saving = await savingFound(workspace, store, scope, { analyzer: oversizedResults, settings, scope: among });
    add("cap_tool_results", `Tool results capped at ${formatCount(cap)} tokens`, saving);
  }
  return { filter: scope.filter, total_cost_usd: formatMoney(total), scenarios, caveat: CAVEAT };
}

/** What an analyzer finds in the scope. It is run only if its stored findings are from other settings. */
async function savingFound(workspace: Workspace, store: Store, scope: Scope, trial: Trial): Promise<Money> {
  const { agent } = scope.filter;
  const sumOf = async (found: string): Promise<Money> => {
    const { saving } = await store.db.one<{ saving: Money }>(`
      SELECT ${sumUsd("wasted_cost_usd + saving_usd")} AS saving FROM ${found} SEMI JOIN ${scope.traces} USING (trace_id)
      WHERE kind = ${literal(trial.analyzer.kind)} AND ${agent ? isNamed("agent", agent) : "true"}`);
    return saving;
  };
  const stored = (await analyzersRun(store))[trial.analyzer.key];
  const isStored = JSON.stringify(stored) === JSON.stringify(trial.settings);
  return isStored ? sumOf("found_issues") : tryAnalyzer(workspace, store, trial, sumOf);
}
