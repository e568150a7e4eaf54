import type { Detail, Finding } from "../../../model/finding.js";
import { formatCount, formatDuration, plural } from "../../../model/format.js";
import { getOrAdd } from "../../../model/memo.js";
import { type Money, sumMoney } from "../../../model/money.js";
import { evidenceFor } from "../waste.js";
import { minimumTokens } from "./collect.js";
import { type Departure, findDeparture, readOutline } from "./departure.js";
import { type CacheRow, LONG_LIFETIME_MICROS } from "./query.js";

export type CacheCause = Departure["cause"] | "caching_off" | "history_not_cached" | "expiry";

export interface CacheDetail extends Detail {
  cause: CacheCause;
  place: string | null;
  model: string;
  /** The source records cache use, so the miss is known rather than supposed. */
  recorded: boolean;
  /** Part of the prompt was not exported and may differ between runs, so the miss is supposed. */
  partial: boolean;
  /** In the issue's largest miss. */
  tokens: number;
  pauseMilliseconds: number;
  /** Amounts in 10⁻¹² dollars. */
  sums: { calls: number; tokens: number; paid: number; cached: number; premium: number };
}

interface Miss {
  row: CacheRow;
  cause: CacheCause;
  place: string | null;
  spoiled: number | null;
  partial: boolean;
  tokens: number;
  paid: number;
  cached: number;
  premium: number;
  saving: Money;
}

/** What earlier calls would have paid to write, had the fault been mended. */
interface Written {
  /** The longest prefix that each group could already have cached. */
  byGroup: Map<string, number>;
  /** The prefix of each conversation that is already in the long-lived cache, where every read renews it. */
  longLived: Map<string, number>;
}

interface CacheSettings {
  min_tokens: number;
  lifetime_seconds: number;
}

/** Providers cache in blocks, so a hit falls a little short of the prefix. */
const SLACK_TOKENS = 256;
/** The tokens in part of a prompt are an estimate, and may be off by this much. */
const ESTIMATE_ERROR = 0.3;

export function judgeCacheRows(rows: CacheRow[], settings: CacheSettings): Finding<CacheDetail>[] {
  rows.sort((a, b) => a.start - b.start || (a.span_id < b.span_id ? -1 : 1));
  const issues = new Map<string, Miss[]>();
  const earlier: Written = { byGroup: new Map(), longLived: new Map() };
  for (const row of rows) {
    const group = `${row.agent}\n${row.name}\n${row.model}`;
    const miss = findMiss(row, settings, earlier, group);
    if (miss) getOrAdd(issues, `${group}\n${causeKey(miss)}`, () => []).push(miss);
  }
  return [...issues.values()].map(describeMisses);
}

/** History is edited at a different place in each run, for one reason. */
function causeKey({ cause, place, partial }: Miss): string {
  if (partial) return `${cause} partial`;
  return cause === "volatile_line" ? `${cause} ${place}` : cause;
}

/** saving = missed tokens × (rate paid − cache read rate) − tokens cached for the first time × write premium. */
function findMiss(row: CacheRow, settings: CacheSettings, earlier: Written, group: string): Miss | null {
  const lifetime = settings.lifetime_seconds * 1e6;
  const read = row.read_tokens ?? 0;
  let cause: CacheCause = read > 0 ? "history_not_cached" : "caching_off";
  let cacheable = row.warm;
  let slack =
    read === 0 ? 0 : row.warm === row.continued_tokens ? SLACK_TOKENS : Math.max(SLACK_TOKENS, read * ESTIMATE_ERROR);

  const departure = departureOf(row, lifetime);
  const pause = row.pause_micros ?? 0;
  const hasExpired = pause > lifetime && pause <= LONG_LIFETIME_MICROS && (row.write_tokens > 0 || row.ever_reads);
  if (departure && departure.stableTokens > cacheable + SLACK_TOKENS) {
    [cause, cacheable, slack] = [departure.cause, departure.stableTokens, SLACK_TOKENS];
  } else if (hasExpired && (row.continued_tokens ?? 0) > cacheable) {
    [cause, cacheable, slack] = ["expiry", row.continued_tokens as number, SLACK_TOKENS];
  }
  // Where the cache is in use, a miss more likely means that the hidden part differed.
  const partial = cacheable === 0 && row.visible_warm > 0 && !row.ever_reads && row.write_tokens === 0;
  cacheable = Math.min(partial ? row.visible_warm : cacheable, row.prompt_tokens);
  const isSpoiled = cause === departure?.cause;
  const hot = partial ? row.visible_hot : row.hot;
  const alreadyWritten = isSpoiled ? Math.max(hot, earlier.byGroup.get(group) ?? cacheable) : hot;
  earlier.byGroup.set(group, cacheable);
  const conversation = `${row.trace_id}\n${group}`;
  if (row.continued_tokens === null || pause > LONG_LIFETIME_MICROS) earlier.longLived.delete(conversation);
  const tokens = cacheable - read;
  if (row.read_rate === null || tokens <= slack || cacheable < minimumTokens(row.model, settings.min_tokens))
    return null;

  const written = Math.min(tokens, row.write_tokens);
  const paid = written * row.write_rate + (tokens - written) * row.input_rate;
  const cached = tokens * row.read_rate;
  // A prompt that is shorter than what was written is a new history.
  const longLived = earlier.longLived.get(conversation) ?? 0;
  const premium =
    cause === "expiry"
      ? (cacheable - Math.max(read, longLived > cacheable ? 0 : longLived)) *
        Math.max(0, row.long_write_rate - row.write_rate)
      : Math.max(0, Math.min(tokens - written, cacheable - alreadyWritten)) *
        Math.max(0, row.write_rate - row.input_rate);
  const saving = BigInt(Math.round(paid - cached - premium));
  const cost = BigInt(row.cost);
  if (saving <= 0n || cost === 0n) return null;
  if (cause === "expiry") earlier.longLived.set(conversation, cacheable);
  const [place, spoiled] = isSpoiled ? [departure.place, departure.spoiledTokens] : [null, null];
  return { row, cause, place, spoiled, partial, tokens, paid, cached, premium, saving: saving < cost ? saving : cost };
}

function departureOf(row: CacheRow, lifetime: number): Departure | null {
  let departure: Departure | null = null;
  if (row.departure && (row.pause_micros ?? 0) <= lifetime) departure = JSON.parse(row.departure) as Departure;
  else if (row.outline && row.earlier_outline)
    departure = findDeparture(readOutline(row.earlier_outline), readOutline(row.outline), false);
  if (!departure?.inHead) return departure;
  // A few tools have few orders, so an order may recur and still be the fault.
  return row.churns && (!row.recurs || departure.cause === "reordered_tools") ? departure : null;
}

const TITLES: Record<CacheCause, string> = {
  caching_off: "a repeated prefix was not cached",
  history_not_cached: "only the start of a repeated prefix was cached",
  volatile_line: "a changing part spoiled the cache",
  reordered_tools: "reordered tools spoiled the cache",
  edited_history: "edited history spoiled the cache",
  expiry: "the cache expired during a pause",
};

function describeMisses(misses: Miss[]): Finding<CacheDetail> {
  const largest = misses.reduce((best, miss) => (miss.tokens > best.tokens ? miss : best));
  const { row, cause, place, partial } = largest;
  const total = (pick: (miss: Miss) => number): number => Math.round(misses.reduce((sum, miss) => sum + pick(miss), 0));
  const recorded = row.records_cache;
  const isKnown = recorded && !partial;
  return {
    traceId: row.trace_id,
    spanIds: misses.map((miss) => miss.row.span_id),
    agent: row.agent,
    subject: row.name,
    cause: `${row.model} ${causeKey(largest)}${recorded ? "" : " unrecorded"}`,
    title: `In ${plural(misses.length, "call")} of ${row.name}, ${recorded ? TITLES[cause] : "a repeated prefix shows no cache use"}`,
    severity: isKnown ? "medium" : "low",
    confidence: !isKnown ? "low" : cause === "caching_off" || cause === "reordered_tools" ? "high" : "medium",
    basis: "modelled",
    firstSeen: (misses[0] as Miss).row.start,
    lastSeen: (misses.at(-1) as Miss).row.start,
    totalCost: sumMoney(misses.map((miss) => BigInt(miss.row.cost))),
    claims: isKnown
      ? misses.map((miss) => ({ spanId: miss.row.span_id, amount: miss.saving, spanCost: BigInt(miss.row.cost) }))
      : [],
    potential: isKnown ? undefined : sumMoney(misses.map(({ saving }) => saving)),
    detail: {
      cause,
      place,
      model: row.model,
      recorded,
      partial,
      tokens: largest.spoiled ?? largest.tokens,
      pauseMilliseconds: cause === "expiry" ? (row.pause_micros ?? 0) / 1000 : 0,
      sums: {
        calls: misses.length,
        tokens: total(({ tokens }) => tokens),
        paid: total(({ paid }) => paid),
        cached: total(({ cached }) => cached),
        premium: total(({ premium }) => premium),
      },
    },
    // The first few calls show the pattern, and there is an issue for nearly every run of such an agent.
    evidence: evidenceFor(misses.slice(0, 3), (miss) => ({
      spanId: miss.row.span_id,
      type: "cache_miss",
      message:
        `${formatCount(miss.tokens)} of ${formatCount(miss.row.prompt_tokens)} prompt tokens had been sent before and were not read from the cache` +
        `${miss.place ? `, because of a change in ${miss.place}` : ""}` +
        `${miss.cause === "expiry" ? `, after a pause of ${formatDuration((miss.row.pause_micros ?? 0) / 1000)}` : ""}.`,
      attributes: { cause: miss.cause, missed_tokens: miss.tokens, cache_read_tokens: miss.row.read_tokens },
    })),
  };
}
