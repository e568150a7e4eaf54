import type { CacheCallRow } from "../../../sinks/store/derived-tables.js";

/** The longest lifetime that providers sell. */
export const LONG_LIFETIME_MICROS = 3600e6;

export interface CacheRow extends Omit<CacheCallRow, "cost" | "call_key" | "head" | "start_time"> {
  cost: string;
  start: number;
  /** The longest prefix that the model had answered within the lifetime. */
  warm: number;
  /** The longest that had been sent at least twice, so that someone else would have paid to write it. */
  hot: number;
  /** As `warm` and `hot`, for the exported head of a prompt whose other parts are hidden. */
  visible_warm: number;
  visible_hot: number;
  /** Whether any call of this name and model records cache use, and whether any reads from the cache. */
  records_cache: boolean;
  ever_reads: boolean;
  /** The head changes call after call, and not just once, as at a deployment. */
  churns: boolean;
  /** This head or the one before it is sent by another call too, so it is one of a fixed set, as with tenants. */
  recurs: boolean;
  /** Since the previous call of this name by this agent in any trace. */
  since_micros: number | null;
  /** For a first call, the outline of the first call of the previous trace. */
  earlier_outline: string | null;
}

/** Sorts and windows only, so the time grows with the calls and not with their pairs. */
export function cacheQuery(lifetimeMicros: number): string {
  const earlier = (lifetimes: number): string =>
    `(PARTITION BY prefix ORDER BY sent RANGE BETWEEN ${lifetimes * lifetimeMicros} PRECEDING AND 1 PRECEDING)`;
  return `
    WITH prefixes AS (
      SELECT call_key, tokens, min(answered) OVER ${earlier(1)} <= sent AS is_warm, count(*) OVER ${earlier(2)} > 1 AS is_hot
      FROM cache_prefixes),
    warmth AS (
      SELECT call_key, max(tokens) AS warm, max(tokens) FILTER (is_hot) AS hot FROM prefixes WHERE is_warm GROUP BY call_key),
    visible AS (SELECT -call_key AS call_key, warm AS visible_warm, hot AS visible_hot FROM warmth WHERE call_key < 0),
    habits AS (
      SELECT name, model, count(read_tokens) > 0 AS records_cache, coalesce(max(read_tokens) > 0, false) AS ever_reads
      FROM cache_calls GROUP BY ALL),
    discounts AS (
      SELECT model, max(read_rate / input_rate) AS discount FROM cache_calls WHERE input_rate > 0 AND read_tokens > 0 GROUP BY ALL),
    -- A change within a run is judged within it: a turn counter is volatile, though every run counts alike.
    heads AS (
      SELECT call_key, agent, name, model, start_time, head, departure IS NOT NULL AS is_in_run,
        count(*) OVER (PARTITION BY agent, name, model, head) AS uses,
        count(*) OVER (PARTITION BY agent, name, model, head, trace_id) AS uses_in_run
      FROM cache_calls),
    neighbours AS (
      SELECT call_key, epoch_us(start_time) - lag(epoch_us(start_time)) OVER calls AS since_micros,
        coalesce(lag(head, 2) OVER calls <> lag(head) OVER calls OR lead(head) OVER calls <> head, false) AS churns,
        CASE WHEN is_in_run THEN greatest(uses_in_run, lag(uses_in_run) OVER calls)
          ELSE greatest(uses, lag(uses) OVER calls) END > 1 AS recurs
      FROM heads WINDOW calls AS (PARTITION BY agent, name, model ORDER BY start_time, call_key)),
    earlier AS (
      SELECT call_key, lag(call_key) OVER (PARTITION BY agent, name, model ORDER BY start_time, call_key) AS earlier_key
      FROM cache_calls WHERE outline IS NOT NULL),
    openings AS (
      SELECT earlier.call_key, outline AS earlier_outline FROM earlier JOIN cache_calls ON cache_calls.call_key = earlier_key)
    SELECT trace_id, span_id, agent, name, model, epoch_us(start_time) AS start, cost::VARCHAR AS cost, prompt_tokens,
      read_tokens, write_tokens, input_rate, coalesce(read_rate, input_rate * discount) AS read_rate, write_rate,
      long_write_rate, pause_micros, continued_tokens, departure, coalesce(warm, 0) AS warm, coalesce(hot, 0) AS hot,
      coalesce(visible_warm, 0) AS visible_warm, coalesce(visible_hot, 0) AS visible_hot,
      records_cache, ever_reads, churns, recurs, since_micros,
      CASE WHEN since_micros <= ${lifetimeMicros} AND coalesce(warm, 0) < 0.8 * prompt_tokens THEN earlier_outline END AS earlier_outline,
      CASE WHEN earlier_outline IS NOT NULL THEN outline END AS outline
    FROM cache_calls JOIN habits USING (name, model) JOIN neighbours USING (call_key) LEFT JOIN warmth USING (call_key)
      LEFT JOIN discounts USING (model) LEFT JOIN openings USING (call_key) LEFT JOIN visible USING (call_key)
    WHERE greatest(warm, continued_tokens) > coalesce(read_tokens, 0) OR departure IS NOT NULL
      OR (visible_warm > 0 AND NOT ever_reads)
      OR (earlier_outline IS NOT NULL AND since_micros <= ${lifetimeMicros})`;
}
