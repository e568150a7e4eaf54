import { wholeNumber } from "../../../config/setting.js";
import type { Advice } from "../../../model/finding.js";
import { formatCount, formatDuration, formatUsd, plural } from "../../../model/format.js";
import type { Analyzer, Case } from "../analyzer.js";
import { collectCacheRows } from "./collect.js";
import { type CacheDetail, judgeCacheRows } from "./judge.js";
import { type CacheRow, cacheQueries } from "./query.js";
import { CACHE_CALLS, CACHE_PREFIXES } from "./tables.js";

const OPTIONS = {
  min_tokens: wholeNumber(1024, { help: "The shortest cacheable prefix" }),
  lifetime_seconds: wholeNumber(300, { help: "How long the cache lives" }),
};

/**
 * A prefix that the same model saw within the cache lifetime was paid for in full, or a small early change kept a
 * stable remainder out of the cache. Each trace lists its prefixes, SQL finds which were warm, and the judge names
 * the cause and prices it.
 */
export const cacheMisses: Analyzer<"cache_misses", typeof OPTIONS, CacheDetail, CacheRow> = {
  key: "cache_misses",
  kind: "cache_miss",
  category: "saving",
  help: "Repeated prompt tokens paid for in full",
  options: OPTIONS,
  reprices: true,
  tables: [CACHE_CALLS, CACHE_PREFIXES],

  inTrace(trace, { min_tokens }, rows) {
    collectCacheRows(trace, min_tokens, rows);
    return [];
  },

  acrossTraces: {
    query: ({ lifetime_seconds }, db) => cacheQueries(db, Math.round(lifetime_seconds * 1e6)),
    judge: judgeCacheRows,
  },

  advise(found) {
    const { sums, recorded, partial } = found.detail;
    const usd = (parts: number): string => formatUsd(BigInt(Math.round(parts)));
    const advice = wordsFor(found);
    return {
      ...advice,
      cause:
        advice.cause +
        (recorded ? "" : " The source records no cache use, so the provider may already be caching them.") +
        (partial
          ? " Part of each prompt was not exported, and the saving holds only if that part is fixed or comes later."
          : ""),
      tests: [
        `Make two consecutive calls of \`${found.subject}\`, and assert that the second reads most of its prompt from the cache.`,
      ],
      arithmetic:
        `${formatCount(sums.tokens)} tokens in ${plural(sums.calls, "call")} cost ${usd(sums.paid)}, and would cost ${usd(sums.cached)} as cache reads` +
        `${sums.premium > 0 ? `, plus ${usd(sums.premium)} in write premiums` : ""}.`,
    };
  },
};

function wordsFor({ agent, subject, detail }: Case<CacheDetail>): Pick<Advice, "title" | "cause" | "change"> {
  const { place, model } = detail;
  const tokens = formatCount(detail.tokens);
  const resent = `\`${agent}\` sent ${formatCount(detail.sums.tokens)} tokens in \`${subject}\` that ${model} had just seen`;
  const isExplicit = /claude|anthropic/i.test(model);
  switch (detail.cause) {
    case "caching_off":
      return {
        title: detail.recorded
          ? `Turn on prompt caching for \`${subject}\``
          : `Check that \`${subject}\` uses prompt caching`,
        cause: `${resent}, and paid for them in full.`,
        change: isExplicit
          ? "Put a `cache_control` breakpoint after the system prompt and another on the newest message."
          : "Check that the endpoint or gateway supports prompt caching, send a stable cache key, and have your tracing record cached tokens.",
      };
    case "history_not_cached":
      return {
        title: `Cache the whole conversation in \`${subject}\``,
        cause: `${resent}, beyond the start of the prompt, which was cached.`,
        change: isExplicit
          ? "Add a `cache_control` breakpoint on the newest message, so that each turn reads the history before it."
          : "Send one cache key for the whole conversation, so that its calls reach the same cache.",
      };
    case "volatile_line":
      return {
        title: `Move the changing part of \`${subject}\` to the end of the prompt`,
        cause: `${capital(place)} of \`${subject}\` changes on every call, so the ${tokens} tokens after it are never cached.`,
        change: `Take what changes (usually a time, an id or a counter) out of ${place}, and put it in the newest message.`,
      };
    case "reordered_tools":
      return {
        title: `Send the tools of \`${subject}\` in a fixed order`,
        cause: `\`${agent}\` sends the same tools in a different order from call to call, so the ${tokens} tokens from there on are never cached.`,
        change: "Sort the tool definitions by name before each request.",
      };
    case "edited_history":
      return {
        title: `Keep the history of \`${subject}\` append-only`,
        cause: `\`${agent}\` rewrites or drops earlier messages, such as ${place}, so the ${tokens} unchanged tokens after it are paid for again.`,
        change:
          "Add new messages instead of changing old ones. If the history must shrink, shrink it rarely and by a lot.",
      };
    case "expiry":
      return {
        title: `Keep the cache of \`${subject}\` alive across pauses`,
        cause: `Runs of \`${agent}\` pause for longer than the cache lives (${formatDuration(detail.pauseMilliseconds)} in the costliest), and then pay for their whole history again.`,
        change: "Ask for the provider's longer cache lifetime on the call before the pause.",
      };
  }
}

function capital(text: string | null): string {
  return text ? text.charAt(0).toUpperCase() + text.slice(1) : "";
}
