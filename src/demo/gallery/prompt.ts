// Prompts as a provider's cache sees them: a list of parts, in the order tools, system, messages.
import { sum } from "./prices.js";
import type { Role, Tool } from "./role.js";
import { countTokens } from "./text.js";

export interface PromptPart {
  /** Equal keys mean equal content. */
  key: string;
  tokens: number;
  /** What the key would be without a planted fault, and the tokens that would still differ on every call. */
  mended?: { key: string; volatileTokens: number };
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text. */
  arguments: string;
}

export interface Message extends PromptPart {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  toolCalls?: ToolCall[];
  /** On a tool result. */
  answers?: { callId: string; failed: boolean };
}

export interface ToolList extends PromptPart {
  tools: Tool[];
}

export interface Prompt {
  toolList: ToolList;
  system: Message;
  messages: Message[];
}

export function promptParts({ toolList, system, messages }: Prompt): PromptPart[] {
  return [toolList, system, ...messages];
}

export function message(
  role: Message["role"],
  text: string,
  links: Pick<Message, "toolCalls" | "answers"> = {},
): Message {
  const calls = links.toolCalls ?? [];
  const tokens = countTokens(text + calls.map((call) => call.name + call.arguments).join(""));
  // Call ids are unique, and tell apart messages whose text is the same.
  const key = (calls[0]?.id ?? links.answers?.callId ?? "") + text;
  return { role, text, key, tokens, ...links };
}

export function definitionTokens(tools: Tool[]): number {
  return sum(tools, (tool) => countTokens(JSON.stringify(tool.definition)));
}

export function toolList(tools: Tool[]): ToolList {
  return { tools, key: tools.map((tool) => tool.name).join(), tokens: definitionTokens(tools) };
}

export function systemPrompt(role: Role): Message {
  return message("system", `${role.purpose}\n${role.rules}`);
}

export function timestampedSystemPrompt(role: Role, now: number): Message {
  const line = `Current time: ${new Date(now).toISOString()}\n`;
  const mended = { key: role.purpose, volatileTokens: countTokens(line) };
  return { ...message("system", `${role.purpose}\n${line}${role.rules}`), mended };
}
