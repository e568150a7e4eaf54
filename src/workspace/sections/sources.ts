/** The fields of the span format, in which anyone can write traces. */
export const SPAN_FIELDS = [
  "trace_id",
  "span_id",
  "parent_id",
  "name",
  "kind",
  "start_time",
  "end_time",
  "duration_ms",
  "status",
  "error",
  "model",
  "input",
  "output",
  "usage",
  "input_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "output_tokens",
  "reasoning_tokens",
  "cost_usd",
  "call_id",
  "tools",
  "finish_reason",
  "trace_name",
  "user_id",
  "session_id",
  "environment",
  "release",
  "tags",
  "metadata",
] as const;

export type SpanField = (typeof SPAN_FIELDS)[number];

/** How to read someone's own log as the span format. */
export interface Mapping {
  name: string;
  /** For each field, the column or dotted path that holds it. */
  fields: Partial<Record<SpanField, string | null>>;
  /** The span kind for each of the log's own words. */
  kinds?: Record<string, string> | null;
}

export const DEFAULT_SOURCES = {
  langfuse: {
    host_env: "LANGFUSE_HOST",
    public_key_env: "LANGFUSE_PUBLIC_KEY",
    secret_key_env: "LANGFUSE_SECRET_KEY",
    default_lag: "5m",
  },
  phoenix: { host_env: "PHOENIX_HOST", api_key_env: "PHOENIX_API_KEY", project: "default", default_lag: "5m" },
  mappings: [] as Mapping[],
};
