// Bills every model call through the provider's cache, and through an ideal one for comparison.
import { type Lookup, MINIMUM_CACHED_TOKENS, PromptCache } from "./cache.js";
import { dollars, sum } from "./prices.js";
import { type PromptPart, promptParts } from "./prompt.js";
import type { ModelCall } from "./run.js";

/** Exclusive buckets, under Langfuse's names. */
export type Buckets = Record<
  "input" | "input_cache_read" | "input_cache_creation" | "output" | "output_reasoning_tokens",
  number
>;

export interface Bill {
  tokens: Buckets;
  usd: Buckets;
  totalUsd: number;
  /** What the call would have read with its role's cache fault mended. */
  ideal: Lookup;
}

export type BillOf = (call: ModelCall) => Bill;

function mend(part: PromptPart): PromptPart {
  return part.mended ? { key: part.mended.key, tokens: part.tokens - part.mended.volatileTokens } : part;
}

function bill(call: ModelCall, readTokens: number, ideal: Lookup): Bill {
  const { model, caching } = call.role;
  const promptTokens = sum(promptParts(call.prompt), (part) => part.tokens);
  const writes = model.api === "anthropic" && caching === "on" && promptTokens >= MINIMUM_CACHED_TOKENS;
  const tokens: Buckets = {
    input: writes ? 0 : promptTokens - readTokens,
    input_cache_read: readTokens,
    input_cache_creation: writes ? promptTokens - readTokens : 0,
    output: call.reply.tokens,
    output_reasoning_tokens: call.reasoningTokens,
  };
  const usd: Buckets = {
    input: dollars(tokens.input, model.prices.input),
    input_cache_read: dollars(tokens.input_cache_read, model.prices.cacheRead),
    input_cache_creation: dollars(tokens.input_cache_creation, model.prices.cacheWrite),
    output: dollars(tokens.output, model.prices.output),
    output_reasoning_tokens: dollars(tokens.output_reasoning_tokens, model.prices.output),
  };
  return { tokens, usd, totalUsd: sum(Object.values(usd), (amount) => amount), ideal };
}

export function billCalls(calls: ModelCall[]): BillOf {
  const providerCache = new PromptCache(5);
  const mendedCache = new PromptCache(5);
  const oneHourCache = new PromptCache(60);
  const bills = new Map<ModelCall, Bill>();
  for (const call of calls.toSorted((a, b) => a.start - b.start)) {
    const { model, caching, cacheFault } = call.role;
    const parts = promptParts(call.prompt);
    const readTokens = caching === "on" ? providerCache.use(model.name, parts, call).readTokens : 0;
    const idealCache = cacheFault === "expiry" ? oneHourCache : mendedCache;
    bills.set(call, bill(call, readTokens, idealCache.use(model.name, parts.map(mend), call)));
  }
  return (call) => bills.get(call) as Bill;
}

/** The price per million that a call paid for one part of its prompt. */
export function ratePaid(call: ModelCall, { tokens }: Bill, part: PromptPart): number {
  const { prices } = call.role.model;
  const parts = promptParts(call.prompt);
  const offset = sum(parts.slice(0, parts.indexOf(part)), (earlier) => earlier.tokens);
  if (offset < tokens.input_cache_read) return prices.cacheRead;
  return tokens.input_cache_creation > 0 ? prices.cacheWrite : prices.input;
}
