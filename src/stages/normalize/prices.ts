import { createRequire } from "node:module";
import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { PricingSettings } from "../../config/settings.js";
import { memoize } from "../../model/memo.js";
import { allocate, type Money } from "../../model/money.js";
import type { CostSplit, Micros, Usage } from "../../model/span.js";
import { promptTokens, type Rates } from "../../model/trace.js";

/** A dollar for a million tokens, in 10⁻¹² dollars a token. */
const RATE_UNIT = 1e6;
/** Prices change by date, and some by time of day, on the half hour. */
const SLOT_MICROS = 30 * 60e6;
const DATE_SUFFIX = /[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/;

/** With no price list for a model, its cost is split among its tokens in these typical proportions. */
const TYPICAL: Rates = { input: 1, cacheRead: 0.1, cacheWrite: 1.25, cacheWriteLong: 2, output: 4 };

/** Loaded on use: the table is a megabyte of source. */
export function loadPriceTable(): typeof import("@pydantic/genai-prices") {
  return createRequire(import.meta.url)("@pydantic/genai-prices");
}

function lookUp(model: string, timestamp: Date): PriceCalculation | null {
  const { calcPrice } = loadPriceTable();
  const slash = model.indexOf("/");
  const [prefix, bare] = [model.slice(0, Math.max(0, slash)), model.slice(slash + 1)];
  const guesses: [name: string, providerId?: string][] =
    slash > 0
      ? [
          [bare, prefix],
          [model, "openrouter"],
          [bare, prefix === "openrouter" ? "openrouter" : undefined],
        ]
      : [[model], [model, /^text-embedding-(3|ada)/.test(model) ? "openai" : "aws"]];
  for (const [name, providerId] of guesses) {
    const found = calcPrice({}, name, { providerId, timestamp });
    if (found) return found;
  }
  return null;
}

/** Offline prices by model and date: the user's own, else the table of `@pydantic/genai-prices`. */
export class PriceList {
  private readonly listing: (model: string) => ((time: Micros) => ModelPrice) | null;

  constructor(settings: PricingSettings) {
    this.listing = memoize((name) => {
      const model = name.toLowerCase();
      const named = (wanted: string) => settings.models.find((entry) => entry.model.toLowerCase() === wanted);
      const own = settings.enabled && (named(model) ?? named(model.replace(DATE_SUFFIX, "").replace(/^.*\//, "")));
      if (own) {
        const price: ModelPrice = {
          input_mtok: own.input_per_1m_usd,
          output_mtok: own.output_per_1m_usd,
          cache_read_mtok: own.cache_read_per_1m_usd,
          cache_write_mtok: own.cache_write_per_1m_usd,
        };
        return () => price;
      }
      const found = settings.enabled && settings.use_default_table ? lookUp(model, new Date(0)) : null;
      if (!found) return null;
      if (!Array.isArray(found.model.prices)) return () => found.model_price;
      const inSlot = memoize(
        (slot) => (lookUp(model, new Date((Number(slot) * SLOT_MICROS) / 1000)) ?? found).model_price,
      );
      return (time) => inSlot(String(Math.floor(time / SLOT_MICROS)));
    });
  }

  /** The rates for one call. A long prompt moves all of its tokens into a higher tier. */
  rates(model: string | null, time: Micros, usage: Usage): Rates | null {
    const price = model === null ? undefined : this.listing(model)?.(time);
    if (price?.input_mtok === undefined) return null;
    const size = promptTokens(usage);
    const input = rateFor(price.input_mtok, size) as number;
    const cacheWrite = rateFor(price.cache_write_mtok, size) ?? input;
    return {
      input,
      cacheRead: rateFor(price.cache_read_mtok, size),
      cacheWrite,
      cacheWriteLong: rateFor(price.cache_write_1h_mtok, size) ?? cacheWrite,
      output: rateFor(price.output_mtok, size) ?? 0,
    };
  }
}

function rateFor(price: ModelPrice[string], size: number): number | null {
  if (price === undefined) return null;
  const dollars =
    typeof price === "number" ? price : (price.tiers.findLast((tier) => size > tier.start)?.price ?? price.base);
  return dollars * RATE_UNIT;
}

function bucketCosts(usage: Usage, rates: Rates): number[] {
  return [
    usage.input * rates.input,
    (usage.cacheRead ?? 0) * (rates.cacheRead ?? rates.input),
    (usage.cacheWrite - usage.cacheWriteLong) * rates.cacheWrite + usage.cacheWriteLong * rates.cacheWriteLong,
    (usage.output + usage.reasoning) * rates.output,
  ];
}

function toSplit(parts: Money[]): CostSplit {
  return {
    input: parts[0] as Money,
    cacheRead: parts[1] as Money,
    cacheWrite: parts[2] as Money,
    output: parts[3] as Money,
  };
}

export function listCost(usage: Usage, rates: Rates): { total: Money; split: CostSplit } {
  const split = toSplit(bucketCosts(usage, rates).map((cost) => BigInt(Math.round(cost))));
  return { total: split.input + split.cacheRead + split.cacheWrite + split.output, split };
}

/**
 * The rates really paid. The source's own split is used if it prices each bucket that has tokens; otherwise the list
 * rates are scaled to its total. The split returned sums to the total exactly.
 */
export function paidRates(
  usage: Usage,
  total: Money,
  given: CostSplit | null,
  list: Rates | null,
): { split: CostSplit; rates: Rates } {
  const base = list ?? TYPICAL;
  const read = usage.cacheRead ?? 0;
  const fits = given !== null && given.cacheRead > 0n === read > 0 && given.cacheWrite > 0n === usage.cacheWrite > 0;
  const weights = fits
    ? [given.input, given.cacheRead, given.cacheWrite, given.output].map(Number)
    : bucketCosts(usage, base);
  const split = toSplit(allocate(total, weights));
  const perToken = (cost: Money, tokens: number): number | null => (tokens > 0 ? Number(cost) / tokens : null);

  const listed = bucketCosts(usage, base);
  const listedPrompt = (listed[0] as number) + (listed[1] as number) + (listed[2] as number);
  const scale = listedPrompt > 0 ? Number(total - split.output) / listedPrompt : 0;
  const input = perToken(split.input, usage.input) ?? base.input * scale;
  const relative = (rate: number): number => (base.input > 0 ? (rate / base.input) * input : 0);
  const listedRead = list?.cacheRead ?? null;
  return {
    split,
    rates: {
      input,
      cacheRead: fits && read > 0 ? perToken(split.cacheRead, read) : listedRead === null ? null : relative(listedRead),
      cacheWrite: perToken(split.cacheWrite, usage.cacheWrite) ?? (list ? relative(list.cacheWrite) : input),
      cacheWriteLong: list ? relative(list.cacheWriteLong) : input,
      output: perToken(split.output, usage.output + usage.reasoning) ?? 0,
    },
  };
}
