import { toDollars } from "../../model/money.js";
import type { RunDocument, RunStep, StepType } from "../../model/run-document.js";
import type { StoredRun, StoredSpan } from "../../model/runs/stored-run.js";
import { latencyOf } from "../../model/runs/stored-run.js";
import type { SpanKind } from "../../model/span.js";
import { isoTime } from "../../model/time.js";
import { METADATA_ONLY } from "../../privacy/scrubber.js";
import type { Database } from "../../sinks/store/database.js";
import { loadBodies, loadRecordedRun } from "../../sinks/store/imported/runs.js";
import { messageIndexOf } from "./load.js";

const STEP_TYPES: Partial<Record<SpanKind, StepType>> = {
  model: "llm_call",
  embedding: "llm_call",
  tool: "tool_call",
  retrieval: "retrieval",
  memory_read: "memory_read",
  memory_write: "memory_write",
};

export const RUN_STATUSES = { ok: "success", error: "failed", unknown: "running" } as const;

/** Any run in Agent Replay's format. That format has no step for a span that only groups others, so those are left out. */
export async function runDocument(db: Database, { trace, spans }: StoredRun): Promise<RunDocument> {
  const recorded = await loadRecordedRun(db, trace.trace_id);
  if (recorded) return recorded;
  const body = await loadBodies(db, spans);
  const kept = spans.filter((span) => stepType(span) !== undefined).sort((a, b) => a.start_position - b.start_position);
  const keptIds = new Set(kept.map(({ span_id }) => span_id));

  const steps = kept.map((span): RunStep => {
    // A preview is not the payload, and must not be compared as one if this is imported again.
    const side = (reference: string | null, preview: string | null): unknown =>
      reference ? body(reference) : preview === null ? null : METADATA_ONLY;
    const [type, input] = [stepType(span) as StepType, side(span.input_body, span.input_preview)];
    const notes = {
      agent: span.agent,
      model: span.model,
      message_index: messageIndexOf(span),
      input_preview: span.input_body ? null : span.input_preview,
      output_preview: span.output_body ? null : span.output_preview,
    };
    return {
      step_id: span.span_id,
      run_id: trace.trace_id,
      type,
      name: span.name,
      input:
        type === "llm_call" && Array.isArray(input) ? { provider: null, model: span.model, messages: input } : input,
      output: side(span.output_body, span.output_preview),
      state_before: null,
      state_after: null,
      error: span.failed ? (span.status_message ?? "error") : null,
      usage: span.total_tokens > 0 ? usageOf(span) : null,
      parent_step_id: span.parent_id !== null && keptIds.has(span.parent_id) ? span.parent_id : null,
      timestamp: isoTime(span.start_time),
      metadata: Object.fromEntries(Object.entries(notes).filter(([, value]) => value !== null)),
    };
  });
  const started_at = isoTime(trace.start_time);
  const run = {
    run_id: trace.trace_id,
    agent_name: trace.name,
    task: spans.find(({ span_id }) => span_id === trace.root_span_id)?.input_preview ?? null,
    started_at,
    ended_at: isoTime(trace.end_time),
    status: RUN_STATUSES[trace.status],
    cost_usd: trace.cost_usd === null ? null : toDollars(trace.cost_usd),
    latency_ms: latencyOf(trace),
    metadata: { source: trace.source },
    schema_version: "0.1",
  };
  return { schema_version: run.schema_version, run, steps };
}

function stepType(span: StoredSpan): StepType | undefined {
  if (span.total_tokens > 0) return "llm_call";
  const isWrapper = span.kind === "model" && span.cost_basis === null && !span.failed;
  return isWrapper
    ? undefined
    : (STEP_TYPES[span.kind] ?? (span.failed && span.parent_id !== null ? "tool_call" : undefined));
}

function usageOf(span: StoredSpan): Record<string, number> {
  const details = {
    cache_read_input_tokens: span.cache_read_tokens,
    cache_creation_input_tokens: span.cache_write_tokens || null,
    reasoning_tokens: span.reasoning_tokens || null,
  };
  const present = Object.entries(details).filter((entry): entry is [string, number] => entry[1] !== null);
  return { input_tokens: span.input_tokens, output_tokens: span.output_tokens, ...Object.fromEntries(present) };
}
