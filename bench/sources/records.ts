// A run as LangSmith runs, and in the span format.
import { type ChatMessage, failed, promptOf, type Row, replyOf, tokensOf, totalsOf, type Writer } from "./run.js";

const CLASSES: Record<string, string> = { system: "System", user: "Human", assistant: "AI", tool: "Tool" };
const RUN_TYPES = { AGENT: "chain", GENERATION: "llm", TOOL: "tool" };

function langChainMessage({ role, content, tool_call_id, tool_calls }: ChatMessage, more = {}): object {
  const calls = tool_calls?.map(({ id, function: call }) => ({
    id,
    name: call.name,
    args: JSON.parse(call.arguments),
  }));
  const kwargs = { content: content ?? "", tool_call_id, tool_calls: calls, ...more };
  return { lc: 1, type: "constructor", id: ["langchain", "schema", "messages", `${CLASSES[role]}Message`], kwargs };
}

function langSmithPayloads(row: Row): object {
  if (row.type !== "GENERATION")
    return { inputs: { input: row.input }, outputs: failed(row) ? null : { output: row.output } };
  const { input, output, cached, reasoning } = tokensOf(row);
  const usage_metadata = {
    input_tokens: input,
    output_tokens: output,
    total_tokens: input + output,
    input_token_details: { cache_read: cached },
    output_token_details: { reasoning },
  };
  return {
    inputs: { messages: [promptOf(row).map((message) => langChainMessage(message))] },
    outputs: { generations: [[{ message: langChainMessage(replyOf(row), { usage_metadata }) }]] },
  };
}

export const langsmith: Writer = (run) => {
  const segment = ({ startTime, id }: Row): string => `${startTime.replace(/[-:.Z]/g, "")}000Z${id}`;
  const order = (row: Row): string => {
    const parent = run.find(({ id }) => id === row.parentObservationId);
    return parent ? `${order(parent)}.${segment(row)}` : segment(row);
  };
  return run.map((row) => {
    const { input, output } = row.type === "AGENT" ? totalsOf(run) : tokensOf(row);
    return {
      id: row.id,
      trace_id: row.traceId,
      parent_run_id: row.parentObservationId,
      dotted_order: order(row),
      name: row.name,
      run_type: RUN_TYPES[row.type],
      start_time: row.startTime.replace("Z", "000"),
      end_time: row.endTime.replace("Z", "000"),
      error: failed(row) ? row.statusMessage : null,
      extra: {
        metadata: {
          ls_model_name: row.model,
          user_id: row.userId,
          lc_agent_name: row.type === "AGENT" ? row.name : undefined,
        },
      },
      prompt_tokens: input,
      completion_tokens: output,
      total_tokens: input + output,
      ...langSmithPayloads(row),
    };
  });
};

export const spans: Writer = (run) =>
  run.map((row) => {
    const { input, output, cached, reasoning } = tokensOf(row);
    return {
      trace_id: row.traceId,
      span_id: row.id,
      parent_id: row.parentObservationId,
      name: row.name,
      kind: row.type === "GENERATION" ? "model" : row.type.toLowerCase(),
      start_time: row.startTime,
      end_time: row.endTime,
      error: failed(row) ? row.statusMessage : null,
      model: row.model,
      input: row.input,
      output: row.output,
      user_id: row.userId,
      ...(row.usageDetails && {
        input_tokens: input,
        cache_read_tokens: cached,
        output_tokens: output,
        reasoning_tokens: reasoning,
      }),
    };
  });
