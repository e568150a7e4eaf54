import type { WorkingDatabase } from "../../../sinks/store/database.js";
import type { CacheCallRow } from "./tables.js";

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
  /** For a first call, the outline of the first call of the previous trace. */
  earlier_outline: string | null;
}

/** The last query joins several tables at once. That takes this much memory, and some four times the size of its rows. */
const JOIN_MEGABYTES = 100;
const JOIN_GROWTH = 4;
/** Roughly what a call weighs in those joins, beside its outline. */
const CALL_BYTES = 200;
/** DuckDB slows down in a window of many rows, so the uses of a prefix are cut into periods of this many lifetimes. */
const LIFETIMES_PER_PERIOD = 16;

/**
 * Sorts and windows only, so the time grows with the calls and not with their pairs. Each step is a statement of its
 * own: DuckDB can spill one sort or join, but runs out of memory when it holds many.
 */
export async function cacheQueries(db: WorkingDatabase, lifetimeMicros: number): Promise<string[]> {
  const { bytes } = await db.one<{ bytes: number }>(
    `SELECT ${CALL_BYTES} * count(*) + 2 * coalesce(sum(strlen(outline)), 0) AS bytes FROM cache_calls`,
  );
  if (bytes === 0) return [];
  await db.materialize("cache_warmth", warmth(lifetimeMicros));
  await db.materialize("cache_neighbours", NEIGHBOURS);
  await db.materialize("cache_openings", OPENINGS);
  await db.materialize("cache_habits", HABITS);
  const rounds = Math.ceil((JOIN_GROWTH * bytes) / ((db.memoryMegabytes - JOIN_MEGABYTES) * 1e6));
  return Array.from({ length: rounds }, (_, round) => suspects(lifetimeMicros, `abs(call_key) % ${rounds} = ${round}`));
}

function warmth(lifetimeMicros: number): string {
  const period = LIFETIMES_PER_PERIOD * lifetimeMicros;
  const earlier = (lifetimes: number): string =>
    `(PARTITION BY stretch ORDER BY sent RANGE BETWEEN ${lifetimes * lifetimeMicros} PRECEDING AND 1 PRECEDING)`;
  // The end of each period is repeated in the next, to be looked back at.
  return `
    WITH uses AS (
      SELECT *, hash(prefix, sent // ${period}) AS stretch, true AS is_own FROM cache_prefixes
      UNION ALL SELECT *, hash(prefix, sent // ${period} + 1), false FROM cache_prefixes
      WHERE sent % ${period} >= ${period - 2 * lifetimeMicros}),
    judged AS (
      SELECT call_key, tokens, is_own AND min(answered) OVER ${earlier(1)} <= sent AS is_warm,
        count(*) OVER ${earlier(2)} > 1 AS is_hot
      FROM uses)
    SELECT call_key, max(tokens) AS warm, max(tokens) FILTER (is_hot) AS hot FROM judged WHERE is_warm GROUP BY call_key`;
}

const isRepeated = (key: string): string => `${key} IN (SELECT ${key} FROM keyed GROUP BY ${key} HAVING count(*) > 1)`;

// A change within a run is judged within it: a turn counter is volatile, though every run counts alike.
const NEIGHBOURS = `
  WITH keyed AS NOT MATERIALIZED (
    SELECT call_key, hash(agent, name, model) AS caller, start_time, head, departure IS NOT NULL AS is_in_run,
      hash(caller, head) AS anywhere, hash(caller, head, trace_id) AS in_run
    FROM cache_calls),
  heads AS (SELECT *, ${isRepeated("anywhere")} AS repeats, ${isRepeated("in_run")} AS repeats_in_run FROM keyed)
  SELECT call_key, epoch_us(start_time) - lag(epoch_us(start_time)) OVER calls AS since_micros,
    coalesce(lag(head, 2) OVER calls <> lag(head) OVER calls OR lead(head) OVER calls <> head, false) AS churns,
    CASE WHEN is_in_run THEN greatest(repeats_in_run, lag(repeats_in_run) OVER calls)
      ELSE greatest(repeats, lag(repeats) OVER calls) END AS recurs
  FROM heads WINDOW calls AS (PARTITION BY caller ORDER BY start_time, call_key)`;

const OPENINGS = `
  SELECT call_key, lag(call_key) OVER (PARTITION BY agent, name, model ORDER BY start_time, call_key) AS earlier_key
  FROM cache_calls WHERE outline IS NOT NULL`;

const HABITS = `
  SELECT name, model, count(read_tokens) > 0 AS records_cache, coalesce(max(read_tokens) > 0, false) AS ever_reads,
    max(max(read_rate / input_rate) FILTER (input_rate > 0 AND read_tokens > 0)) OVER (PARTITION BY model) AS discount
  FROM cache_calls GROUP BY name, model`;

function suspects(lifetimeMicros: number, isInRound: string): string {
  const mayHaveDeparted = `since_micros <= ${lifetimeMicros} AND coalesce(warm, 0) < 0.8 * prompt_tokens`;
  return `
    WITH calls AS (FROM cache_calls WHERE ${isInRound}),
    neighbours AS (FROM cache_neighbours WHERE ${isInRound}),
    warmth AS (FROM cache_warmth WHERE ${isInRound}),
    visible AS (SELECT -call_key AS call_key, warm AS visible_warm, hot AS visible_hot FROM warmth WHERE call_key < 0),
    openings AS (
      SELECT earlier.call_key, outline AS earlier_outline
      FROM (FROM cache_openings WHERE ${isInRound}) earlier JOIN cache_calls ON cache_calls.call_key = earlier_key)
    SELECT trace_id, span_id, agent, name, model, epoch_us(start_time) AS start, cost::VARCHAR AS cost, prompt_tokens,
      read_tokens, write_tokens, input_rate, coalesce(read_rate, input_rate * discount) AS read_rate, write_rate,
      long_write_rate, pause_micros, continued_tokens, departure, coalesce(warm, 0) AS warm, coalesce(hot, 0) AS hot,
      coalesce(visible_warm, 0) AS visible_warm, coalesce(visible_hot, 0) AS visible_hot,
      records_cache, ever_reads, churns, recurs,
      CASE WHEN ${mayHaveDeparted} THEN earlier_outline END AS earlier_outline,
      CASE WHEN ${mayHaveDeparted} AND earlier_outline IS NOT NULL THEN outline END AS outline
    FROM calls JOIN cache_habits USING (name, model) JOIN neighbours USING (call_key) LEFT JOIN warmth USING (call_key)
      LEFT JOIN openings USING (call_key) LEFT JOIN visible USING (call_key)
    WHERE greatest(warm, continued_tokens) > coalesce(read_tokens, 0) OR departure IS NOT NULL
      OR (visible_warm > 0 AND NOT ever_reads)
      OR (earlier_outline IS NOT NULL AND since_micros <= ${lifetimeMicros})`;
}
