// A model call's request and response, as each provider's API spells them.
import type { Model } from "./prices.js";
import type { Message } from "./prompt.js";
import type { ModelCall } from "./run.js";

interface Payloads {
  input: object;
  output: object;
}

function openAiMessage({ role, text, toolCalls, answers }: Message): object {
  const calls = toolCalls?.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  return { role, content: text || null, tool_calls: calls, tool_call_id: answers?.callId };
}

function anthropicBlocks({ text, toolCalls, answers }: Message): object[] {
  if (answers)
    return [{ type: "tool_result", tool_use_id: answers.callId, content: text, is_error: answers.failed || undefined }];
  if (!toolCalls) return [{ type: "text", text }];
  return toolCalls.map((call) => ({
    type: "tool_use",
    id: call.id,
    name: call.name,
    input: JSON.parse(call.arguments),
  }));
}

function anthropicMessages(messages: Message[]): object[] {
  const turns: { role: string; content: object[] }[] = [];
  messages.forEach((entry, index) => {
    // The results of one reply's calls share a user turn.
    if (entry.answers && messages[index - 1]?.answers) turns.at(-1)?.content.push(...anthropicBlocks(entry));
    else turns.push({ role: entry.answers ? "user" : entry.role, content: anthropicBlocks(entry) });
  });
  return turns;
}

function definitions({ prompt }: ModelCall): object[] | undefined {
  const { tools } = prompt.toolList;
  return tools.length > 0 ? tools.map((tool) => tool.definition) : undefined;
}

function finishReason(call: ModelCall, reasons: { limit: string; tools: string; done: string }): string {
  if (call.hitTokenLimit) return reasons.limit;
  return call.reply.toolCalls ? reasons.tools : reasons.done;
}

export const PAYLOADS: Record<Model["api"], (call: ModelCall) => Payloads> = {
  openai: (call) => {
    const reason = finishReason(call, { limit: "length", tools: "tool_calls", done: "stop" });
    return {
      input: { messages: [call.prompt.system, ...call.prompt.messages].map(openAiMessage), tools: definitions(call) },
      output: { choices: [{ index: 0, message: openAiMessage(call.reply), finish_reason: reason }] },
    };
  },
  anthropic: (call) => {
    const reason = finishReason(call, { limit: "max_tokens", tools: "tool_use", done: "end_turn" });
    return {
      input: {
        system: call.prompt.system.text,
        messages: anthropicMessages(call.prompt.messages),
        tools: definitions(call),
      },
      output: { role: "assistant", content: anthropicBlocks(call.reply), stop_reason: reason },
    };
  },
};
