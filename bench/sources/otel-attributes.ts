// A row's attributes in each OpenTelemetry dialect.
import { type ChatMessage, promptOf, type Row, replyOf, tokensOf, totalsOf } from "./run.js";

export type Attributes = Record<string, unknown>;
export type Dialect = (row: Row, run: Row[]) => Attributes;

/** Nested values under dotted, indexed names. */
export function dotted(value: unknown, name = "", into: Attributes = {}): Attributes {
  if (typeof value === "object" && value !== null) {
    for (const [key, inner] of Object.entries(value)) dotted(inner, name ? `${name}.${key}` : key, into);
  } else if (value !== null && value !== undefined) into[name] = value;
  return into;
}

function genAiMessage({ role, content, tool_call_id, tool_calls = [] }: ChatMessage): object {
  if (role === "tool") return { role, parts: [{ type: "tool_call_response", id: tool_call_id, response: content }] };
  const calls = tool_calls.map(({ id, function: call }) => ({
    type: "tool_call",
    id,
    name: call.name,
    arguments: JSON.parse(call.arguments),
  }));
  return { role, parts: [...(content ? [{ type: "text", content }] : []), ...calls] };
}

export const genAi: Dialect = (row, run) => {
  const { input, output, cached, reasoning } = tokensOf(row);
  const totals = row.type === "AGENT" ? totalsOf(run) : null;
  const gen_ai = totals
    ? {
        "operation.name": "invoke_agent",
        "agent.name": row.name,
        usage: { input_tokens: totals.input, output_tokens: totals.output },
      }
    : row.type === "TOOL"
      ? {
          "operation.name": "execute_tool",
          tool: { name: row.name, call: { arguments: row.input, result: row.output } },
        }
      : {
          "operation.name": "chat",
          "request.model": row.model,
          "input.messages": JSON.stringify(promptOf(row).map(genAiMessage)),
          "output.messages": JSON.stringify([genAiMessage(replyOf(row))]),
          usage: {
            input_tokens: input,
            output_tokens: output,
            "cache_read.input_tokens": cached,
            "reasoning.output_tokens": reasoning,
          },
        };
  return dotted({ gen_ai, "user.id": row.userId });
};

export function openInferenceMessage({ tool_calls, ...message }: ChatMessage): object {
  return { message: { ...message, tool_calls: tool_calls?.map((tool_call) => ({ tool_call })) } };
}

export const openInference: Dialect = (row) => {
  const common = { "openinference.span.kind": row.type === "GENERATION" ? "LLM" : row.type, "user.id": row.userId };
  if (row.type !== "GENERATION") return dotted({ ...common, "input.value": row.input, "output.value": row.output });
  const { input, output, cached, reasoning } = tokensOf(row);
  const llm = {
    model_name: row.model,
    input_messages: promptOf(row).map(openInferenceMessage),
    output_messages: [openInferenceMessage(replyOf(row))],
    token_count: {
      prompt: input,
      completion: output,
      "prompt_details.cache_read": cached,
      "completion_details.reasoning": reasoning,
    },
  };
  return dotted({ ...common, llm });
};

export const openLlmetry: Dialect = (row) => {
  if (row.type !== "GENERATION") {
    const entity = { name: row.name, input: row.input, output: row.output };
    return dotted({
      traceloop: { "span.kind": row.type.toLowerCase(), entity, "association.properties.user_id": row.userId },
    });
  }
  const message = ({ tool_calls, ...rest }: ChatMessage): object => ({
    ...rest,
    tool_calls: tool_calls?.map(({ id, function: call }) => ({ id, ...call })),
  });
  const { input, output, cached, reasoning } = tokensOf(row);
  const usage = {
    prompt_tokens: input,
    completion_tokens: output,
    cache_read_input_tokens: cached,
    reasoning_tokens: reasoning,
  };
  const gen_ai = {
    "request.model": row.model,
    prompt: promptOf(row).map(message),
    completion: [message(replyOf(row))],
    usage,
  };
  return dotted({ "llm.request.type": "chat", gen_ai });
};

function vercelCalls({ tool_calls = [] }: ChatMessage): object[] {
  return tool_calls.map(({ id, function: call }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: call.name,
    input: JSON.parse(call.arguments),
  }));
}

function vercelMessage(message: ChatMessage): object {
  const { role, content, tool_call_id: toolCallId } = message;
  if (role === "tool")
    return { role, content: [{ type: "tool-result", toolCallId, output: { type: "text", value: content } }] };
  return { role, content: [...(content ? [{ type: "text", text: content }] : []), ...vercelCalls(message)] };
}

export const vercel: Dialect = (row, run) => {
  if (row.type === "TOOL")
    return dotted({
      ai: { operationId: "ai.toolCall", toolCall: { name: row.name, args: row.input, result: row.output } },
    });
  if (row.type === "AGENT") {
    const { input, output } = totalsOf(run);
    const telemetry = { functionId: row.name, "metadata.userId": row.userId };
    return dotted({
      ai: { operationId: "ai.streamText", telemetry, usage: { inputTokens: input, outputTokens: output } },
    });
  }
  const { input, output, cached, reasoning } = tokensOf(row);
  const reply = replyOf(row);
  const ai = {
    operationId: "ai.streamText.doStream",
    "model.id": row.model,
    "prompt.messages": JSON.stringify(promptOf(row).map(vercelMessage)),
    response: { text: reply.content, toolCalls: reply.tool_calls && JSON.stringify(vercelCalls(reply)) },
    usage: { inputTokens: input, outputTokens: output, cachedInputTokens: cached, reasoningTokens: reasoning },
  };
  return dotted({ ai });
};
