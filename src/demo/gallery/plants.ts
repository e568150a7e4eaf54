// The dollars of each plant, each taken alone. This shares no code with the analyzers, so that it can check them.
import { type Bill, type BillOf, ratePaid } from "./billing.js";
import { dollars, sum } from "./prices.js";
import { definitionTokens } from "./prompt.js";
import type { CacheFault } from "./role.js";
import type { Mark, ModelCall, Run, Span, WasteKind } from "./run.js";

export interface Plant {
  kind: WasteKind;
  /** Only on a cache miss. */
  cause?: CacheFault;
  agent: string;
  traceIds: string[];
  usd: number;
  measure: "waste" | "potential";
}

type Amount = Omit<Plant, "traceIds">;

const RESULT_CAP_TOKENS = 2000;
const SINGLE_AGENT_BASELINE = 0.5;
/** A one-hour cache write costs this many times the input rate. */
const ONE_HOUR_WRITE_FACTOR = 2;

function ownCost(span: Span, billOf: BillOf): number {
  if (span.type === "GENERATION") return billOf(span).totalUsd;
  return span.type === "TOOL" ? span.feeUsd : 0;
}

function costWithRequest(span: Span, billOf: BillOf): number {
  if (span.type !== "TOOL") return ownCost(span, billOf);
  return span.feeUsd + ownCost(span.askedBy, billOf) / (span.askedBy.reply.toolCalls?.length ?? 1);
}

function costBeyondCap(span: Span, billOf: BillOf, run: Run): number {
  if (span.type !== "TOOL") return 0;
  const { result } = span;
  const carriers = run.modelCalls.filter((call) => call.prompt.messages.includes(result));
  return sum(carriers, (call) => dollars(result.tokens - RESULT_CAP_TOKENS, ratePaid(call, billOf(call), result)));
}

const MARK_PRICES: Record<Mark["kind"], (span: Span, billOf: BillOf, run: Run) => number> = {
  retry_loop: costWithRequest,
  duplicate_call: costWithRequest,
  truncated_output: ownCost,
  spec_violation: ownCost,
  oversized_result: costBeyondCap,
  multi_agent_waste: (_root, billOf, run) =>
    (1 - SINGLE_AGENT_BASELINE) * sum(run.spans, (span) => ownCost(span, billOf)),
};

function cacheMiss({ role }: ModelCall, { tokens, ideal }: Bill): Amount[] {
  const missedTokens = ideal.readTokens - tokens.input_cache_read;
  if (missedTokens <= 0) return [];
  if (!role.cacheFault) throw new Error(`${role.callName} is meant to be healthy, but misses the cache`);
  const { input, cacheRead, cacheWrite } = role.model.prices;
  // A run pauses once, so each missed token owes the one-hour premium. A second pause would not pay it again.
  const usd =
    role.cacheFault === "expiry"
      ? dollars(missedTokens, cacheWrite - cacheRead - (ONE_HOUR_WRITE_FACTOR * input - cacheWrite))
      : dollars(missedTokens, input - cacheRead) - dollars(ideal.firstReadTokens, cacheWrite - input);
  const measure = role.caching === "unrecorded" ? "potential" : "waste";
  return [{ kind: "cache_miss", cause: role.cacheFault, agent: role.agent, usd, measure }];
}

function unusedTools(call: ModelCall, bill: Bill): Amount[] {
  const unused = call.role.tools.filter((tool) => tool.use === "never");
  if (unused.length === 0) return [];
  const usd = dollars(definitionTokens(unused), ratePaid(call, bill, call.prompt.toolList));
  return [{ kind: "unused_tools", agent: call.role.agent, usd, measure: "potential" }];
}

function amountsOf(run: Run, billOf: BillOf): Amount[] {
  const marked = run.marks.map(({ kind, agent, span }): Amount => {
    const measure = kind === "oversized_result" ? "potential" : "waste";
    return { kind, agent, usd: MARK_PRICES[kind](span, billOf, run), measure };
  });
  const byRole = run.modelCalls.flatMap((call) => [
    ...cacheMiss(call, billOf(call)),
    ...unusedTools(call, billOf(call)),
  ]);
  return [...marked, ...byRole];
}

/** One plant per kind, cause and agent, the largest first. */
export function pricePlants(runs: Run[], billOf: BillOf): Plant[] {
  const plants = new Map<string, Plant>();
  for (const run of runs) {
    for (const amount of amountsOf(run, billOf)) {
      const key = [amount.kind, amount.cause, amount.agent].join();
      const plant = plants.get(key) ?? { ...amount, usd: 0, traceIds: [] };
      plants.set(key, plant);
      plant.usd += amount.usd;
      if (plant.traceIds.at(-1) !== run.traceId) plant.traceIds.push(run.traceId);
    }
  }
  return [...plants.values()].sort((a, b) => b.usd - a.usd);
}
