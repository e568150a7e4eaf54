import { AgentProfError } from "../model/errors.js";
import { formatCount, plural } from "../model/format.js";
import { formatMoney, type Money } from "../model/money.js";
import type { Micros, Usage } from "../model/span.js";
import { literal } from "../sinks/store/sql.js";
import type { Store } from "../sinks/store/store.js";
import type { AnyAnalyzer } from "../stages/analyze/analyzer.js";
import { cacheMisses } from "../stages/analyze/cache/index.js";
import { oversizedResults } from "../stages/analyze/oversized-results.js";
import { analyzersRun, freshStore, rerun } from "../stages/analyze/refresh.js";
import { runTracePass } from "../stages/analyze/runner.js";
import { listCost, PriceList } from "../stages/normalize/prices.js";
import { sumUsd } from "../stages/query/plain.js";
import { applyScope, type Filter, pickFilter } from "../stages/query/scope.js";
import type { Usd } from "../stages/report/model.js";
import type { AnalyzerSettings } from "../workspace/config.js";
import type { Workspace } from "../workspace/workspace.js";

export interface WhatIfOptions extends Filter {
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

  const store = await freshStore(workspace, cache || cap ? "write" : "read");
  await applyScope(store.db, options);
  const { total } = await store.db.one<{ total: Money }>(`SELECT ${sumUsd("cost_usd")} AS total FROM scope_spans`);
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
    const { calls, saving } = await reprice(workspace, store, model, from);
    add("model", `${plural(calls, "call")}${from ? ` of ${from}` : ""} priced as ${model}`, saving);
  }
  if (cache) {
    const settings = { cache_misses: workspace.config.analyzers.cache_misses };
    add(
      "cache",
      "Every repeated prefix read from a cache",
      await savingFound(workspace, store, cacheMisses, settings, options),
    );
  }
  if (cap) {
    const settings = { oversized_results: { enabled: true, min_tokens: cap, cap_tokens: cap } };
    // No result can be over the cap in a run where all the results of each tool are not.
    const among = `trace_id IN (SELECT trace_id FROM scope_traces SEMI JOIN
      (FROM context_costs WHERE source = 'tool_results' AND tokens > ${cap}) USING (trace_id))`;
    add(
      "cap_tool_results",
      `Tool results capped at ${formatCount(cap)} tokens`,
      await savingFound(workspace, store, oversizedResults, settings, options, among),
    );
  }
  return { filter: pickFilter(options), total_cost_usd: formatMoney(total), scenarios, caveat: CAVEAT };
}

interface CallGroup extends Pick<Usage, "input" | "cacheWrite" | "output" | "reasoning"> {
  cacheRead: number;
  time: Micros;
  largest: number;
  calls: number;
  cost: Money;
}

async function reprice(
  { config }: Workspace,
  { db }: Store,
  model: string,
  from?: string,
): Promise<{ calls: number; saving: Money }> {
  const prices = new PriceList({ ...config.pricing, enabled: true });
  const sized = (input: number): Usage => ({
    input,
    cacheRead: 0,
    cacheWrite: 0,
    cacheWriteLong: 0,
    output: 0,
    reasoning: 0,
    total: input,
    note: null,
  });
  if (!prices.rates(model, Date.now() * 1000, sized(0))) {
    throw new AgentProfError("usage", `There is no price for ${model}. Add one under pricing.models in agentprof.yml.`);
  }
  // Calls are grouped by what a price can depend on: the half hour, and the size of a long prompt.
  const groups = db.stream<CallGroup>(`
    SELECT min(start_time) AS time, max(size) AS largest, count(*) AS calls, ${sumUsd("cost_usd")} AS cost,
      sum(input_tokens) AS input, coalesce(sum(cache_read_tokens), 0) AS "cacheRead", sum(cache_write_tokens) AS "cacheWrite",
      sum(output_tokens) AS output, sum(reasoning_tokens) AS reasoning
    FROM (SELECT *, input_tokens + coalesce(cache_read_tokens, 0) + cache_write_tokens AS size FROM scope_spans)
    WHERE size > 0 AND cost_usd IS NOT NULL AND kind <> 'embedding' AND ${from ? `starts_with(lower(model), lower(${literal(from)}))` : "true"}
    GROUP BY epoch_us(start_time) // 1800000000, greatest(30, (size + 999) // 1000)`);
  let [calls, saving] = [0, 0n];
  for await (const batch of groups) {
    for (const group of batch) {
      const rates = prices.rates(model, group.time, sized(group.largest));
      if (!rates) continue;
      calls += group.calls;
      saving += group.cost - listCost({ ...sized(0), ...group }, rates).total;
    }
  }
  return { calls, saving };
}

/**
 * What an analyzer finds under these settings, leaving its stored findings as they are. For one that looks at a trace
 * at a time, `among` is a SQL condition that holds for every trace in which it could find something.
 */
function savingFound(
  workspace: Workspace,
  store: Store,
  analyzer: AnyAnalyzer,
  settings: Partial<AnalyzerSettings>,
  { agent }: Filter,
  among?: string,
): Promise<Money> {
  return store.db.transaction(async () => {
    const stored = (await analyzersRun(store))[analyzer.key];
    if (JSON.stringify(stored) !== JSON.stringify(settings[analyzer.key])) {
      if (among) {
        await store.db.run(`DELETE FROM findings WHERE analyzer = ${literal(analyzer.key)}`);
        await runTracePass(workspace, store, { scope: among, normalize: false, analyzers: settings });
      } else await rerun(workspace, store, [analyzer], settings);
    }
    const { saving } = await store.db.one<{ saving: Money }>(`
      SELECT ${sumUsd("wasted_cost_usd + saving_usd")} AS saving FROM findings SEMI JOIN scope_traces USING (trace_id)
      WHERE kind = ${literal(analyzer.kind)} AND ${agent ? `lower(agent) = lower(${literal(agent)})` : "true"}`);
    return saving;
  }, "ROLLBACK");
}
