import type { Money } from "../../../model/money.js";
import type { Micros } from "../../../model/span.js";
import { defineTable } from "../../../sinks/store/duckdb/table.js";

/** A model call long enough to cache. Rates are 10⁻¹² dollars a token. */
export interface CacheCallRow {
  call_key: number;
  trace_id: string;
  span_id: string;
  agent: string;
  name: string;
  model: string;
  start_time: Micros;
  cost: Money;
  prompt_tokens: number;
  read_tokens: number | null;
  write_tokens: number;
  input_rate: number;
  read_rate: number | null;
  write_rate: number;
  long_write_rate: number;
  /** Identifies the tool definitions and system prompt. */
  head: number;
  /** Since the previous call of this name by this agent in the trace. */
  pause_micros: number | null;
  /** The size of that call's prompt, if this prompt begins with all of it. */
  continued_tokens: number | null;
  /** How this prompt departs from that one, as JSON. */
  departure: string | null;
  /** For a first call, its outline as JSON, to compare with other traces. */
  outline: string | null;
}

export const CACHE_CALLS = defineTable<CacheCallRow>("cache_calls", {
  call_key: "long",
  trace_id: "text",
  span_id: "prose",
  agent: "text",
  name: "text",
  model: "text",
  start_time: "time",
  cost: "parts",
  prompt_tokens: "int",
  read_tokens: "int",
  write_tokens: "int",
  input_rate: "double",
  read_rate: "double",
  write_rate: "double",
  long_write_rate: "double",
  head: "long",
  pause_micros: "long",
  continued_tokens: "int",
  departure: "text",
  outline: "prose",
});

/** One point at which a call's prompt could have been cached. */
export interface CachePrefixRow {
  trace_id: string;
  call_key: number;
  prefix: number;
  tokens: number;
  sent: Micros;
  answered: Micros;
}

export const CACHE_PREFIXES = defineTable<CachePrefixRow>("cache_prefixes", {
  trace_id: "text",
  call_key: "long",
  prefix: "long",
  tokens: "int",
  sent: "long",
  answered: "long",
});
