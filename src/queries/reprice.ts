import type { PricingSettings } from "../config/settings.js";
import { AgentProfError } from "../model/errors.js";
import type { Money } from "../model/money.js";
import type { Micros, Usage } from "../model/span.js";
import { literal, sumUsd } from "../sinks/store/sql.js";
import { listCost, PriceList } from "../stages/normalize/prices.js";
import type { Scope } from "./scope.js";

interface CallGroup extends Pick<Usage, "input" | "cacheWrite" | "output" | "reasoning"> {
  cacheRead: number;
  time: Micros;
  largest: number;
  calls: number;
  cost: Money;
}

/** What the scope's model calls would have saved as another model. `from` keeps to those whose name starts so. */
export async function reprice(
  scope: Scope,
  pricing: PricingSettings,
  model: string,
  from?: string,
): Promise<{ calls: number; saving: Money }> {
  const prices = new PriceList({ ...pricing, enabled: true });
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
  const groups = scope.db.stream<CallGroup>(`
    SELECT min(start_position) AS time, max(size) AS largest, count(*) AS calls, ${sumUsd("cost_usd")} AS cost,
      sum(input_tokens) AS input, coalesce(sum(cache_read_tokens), 0) AS "cacheRead", sum(cache_write_tokens) AS "cacheWrite",
      sum(output_tokens) AS output, sum(reasoning_tokens) AS reasoning
    FROM (SELECT *, input_tokens + coalesce(cache_read_tokens, 0) + cache_write_tokens AS size FROM ${scope.spans})
    WHERE size > 0 AND cost_usd IS NOT NULL AND kind <> 'embedding' AND ${from ? `starts_with(lower(model), lower(${literal(from)}))` : "true"}
    GROUP BY start_position // 1800000000, greatest(30, (size + 999) // 1000)`);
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
