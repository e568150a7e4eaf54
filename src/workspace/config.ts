import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isObject } from "../model/json.js";
import { DEFAULT_BUDGETS } from "./sections/budgets.js";
import { DEFAULT_SOURCES } from "./sections/sources.js";

export const CONFIG_FILE = "agentprof.yml";

export interface Contract {
  name: string;
  span_name?: string | null;
  required_input_fields: string[];
  required_output_fields: string[];
}

export interface ModelPrice {
  model: string;
  input_per_1m_usd: number;
  output_per_1m_usd: number;
  cache_read_per_1m_usd?: number;
  cache_write_per_1m_usd?: number;
}

const FAILURE_DEFAULTS = {
  hallucinated_tool_argument: { enabled: true },
  ignored_tool_result: { enabled: true },
  bad_retrieval: { enabled: true },
  stale_memory: { enabled: true },
  context_pollution: { enabled: true },
  excessive_retry: { enabled: true, min_attempts: 3 },
  loop_detected: { enabled: true, min_repeats: 3 },
  unsafe_write_action: { enabled: true },
  permission_mismatch: { enabled: true },
  final_answer_conflict: { enabled: true },
};

export type FailureKind = keyof typeof FAILURE_DEFAULTS;

export const FAILURE_KINDS = Object.keys(FAILURE_DEFAULTS) as FailureKind[];

const DEFAULTS = {
  project: { name: "agentprof", environment: "development" },
  privacy: {
    store_raw_io: false,
    store_redacted_io: true,
    hash_inputs: true,
    hmac_salt_env: "AGENTPROF_HASH_SALT",
    max_evidence_chars: 500,
    redact: {
      emails: true,
      phone_numbers: true,
      api_keys: true,
      credit_cards: true,
      jwt_tokens: true,
      custom_patterns: [] as { name: string; regex: string }[],
    },
  },
  sources: DEFAULT_SOURCES,
  analyzers: {
    ignore_fixes: [] as string[],
    retry_loops: { enabled: true, min_attempts: 2 },
    duplicate_calls: { enabled: true, min_repeats: 1 },
    truncated_outputs: { enabled: true, max_calls_to_reask: 3 },
    spec_violations: { enabled: true, contracts: [] as Contract[] },
    cache_misses: { enabled: true, min_tokens: 1024, lifetime_seconds: 300 },
    multi_agent_waste: {
      enabled: true,
      baseline_mode: "estimated" as "estimated" | "observed",
      baseline_ratio: 0.5,
      min_agents: 2,
      min_overhead: 0,
      min_baseline_matches: 1,
    },
    unused_tools: { enabled: true, min_calls: 50, min_runs: 5 },
    oversized_results: { enabled: true, min_tokens: 8000, cap_tokens: 2000 },
    ...FAILURE_DEFAULTS,
    plugins: { enabled: true, modules: [] as string[] },
  },
  pricing: { enabled: true, use_default_table: true, models: [] as ModelPrice[] },
  budgets: DEFAULT_BUDGETS,
  store: { path: ".agentprof/data/agentprof.duckdb" },
};

export type Config = typeof DEFAULTS;
export type PrivacySettings = Config["privacy"];
export type PricingSettings = Config["pricing"];
export type AnalyzerSettings = Omit<Config["analyzers"], "ignore_fixes">;

/** Any part of the config. Lists replace the default rather than add to it. */
export type Overrides<T = Config> = {
  [Key in keyof T]?: T[Key] extends readonly unknown[] ? T[Key] : T[Key] extends object ? Overrides<T[Key]> : T[Key];
};

export const DEFAULT_CONFIG: Readonly<Config> = DEFAULTS;

export function withOverrides<T>(base: T, overrides: unknown): T {
  if (!isObject(base) || !isObject(overrides)) return (overrides ?? base) as T;
  return Object.fromEntries(
    Object.entries(base).map(([key, value]) => [key, withOverrides(value, overrides[key])]),
  ) as T;
}

/** The parser and the schema take 90 ms to load, so a folder with no config does without them. */
export async function loadConfig(root: string, overrides?: Overrides): Promise<Config> {
  const path = join(root, CONFIG_FILE);
  const hasFile = existsSync(path);
  if (!hasFile && !overrides) return DEFAULT_CONFIG;
  const { checkConfig, parseConfig } = await import("./config-schema.js");
  const config = withOverrides(DEFAULT_CONFIG, hasFile ? parseConfig(readFileSync(path, "utf8")) : {});
  return withOverrides(config, checkConfig(overrides, "config option"));
}
