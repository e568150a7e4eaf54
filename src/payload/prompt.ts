import { asString, isObject, type JsonObject, parseIfText } from "../model/json.js";
import { type Conversation, isMessage, newMessage, readContent, readMessage } from "./messages.js";

export interface Prompt extends Conversation {
  temperature?: number;
}

export interface Definition {
  name: string;
  body: unknown;
}

/** Some instrumentations flatten a conversation to lines of `role: text`. */
const FLATTENED_ROLE = /^(system|developer|user|assistant|tool): /gm;

/** Reads a model call's input in the style of OpenAI, Anthropic, Gemini, LangChain or Vercel AI. Null if it is none. */
export function readPrompt(input: unknown): Prompt | null {
  const prompt: Prompt = { messages: [], definitions: [] };
  if (typeof input === "string") readPlainText(input, prompt);
  else if (Array.isArray(input)) readList(input, prompt);
  else if (isMessage(input)) readMessage(input, prompt);
  else if (isObject(input)) readRequestBody(isObject(input.kwargs) ? input.kwargs : input, prompt);
  return prompt.messages.length > 0 ? prompt : null;
}

function readList(list: unknown[], prompt: Prompt): void {
  // LangChain takes a batch of conversations, nearly always of one.
  const items = list.length === 1 && Array.isArray(list[0]) && !isMessage(list[0]) ? list[0] : list;
  if (isMessage(items[0])) for (const item of items) readMessage(item, prompt);
}

function readPlainText(text: string, prompt: Prompt): void {
  const starts = text.search(FLATTENED_ROLE) === 0 ? [...text.matchAll(FLATTENED_ROLE)] : [];
  if (starts.length === 0) prompt.messages.push(newMessage("user", text));
  starts.forEach((start, at) => {
    const content = text.slice(start.index + start[0].length, (starts[at + 1]?.index ?? text.length + 1) - 1);
    readMessage({ role: start[1], content }, prompt);
  });
}

function readRequestBody(body: JsonObject, prompt: Prompt): void {
  const turns = body.messages ?? body.contents ?? body.input ?? body.prompt;
  if (Array.isArray(turns)) readList(turns, prompt);
  else if (typeof turns === "string") prompt.messages.push(newMessage("user", turns));
  if (prompt.messages.length === 0) return;

  const config = isObject(body.config) ? body.config : body;
  addSystem(body.system ?? body.instructions ?? config.system_instruction ?? config.systemInstruction, prompt);
  const tools = config.tools ?? body.tools ?? body.functions;
  if (Array.isArray(tools)) prompt.definitions.push(...tools);
  else if (isObject(tools)) prompt.definitions.push(...Object.entries(tools).map(([name, tool]) => ({ name, tool })));
  if (typeof config.temperature === "number") prompt.temperature = config.temperature;
}

export function addSystem(content: unknown, prompt: Prompt): void {
  const system = newMessage("system");
  readContent(content, system, prompt, 0);
  if (system.text) prompt.messages.unshift(system);
}

export function readDefinitions(list: readonly unknown[]): Definition[] {
  const definitions: Definition[] = [];
  for (const item of list) {
    const tool = parseIfText(item);
    if (!isObject(tool)) continue;
    const declared = tool.function_declarations ?? tool.functionDeclarations;
    for (const body of Array.isArray(declared) ? declared : [tool]) {
      if (!isObject(body)) continue;
      const name = asString(isObject(body.function) ? body.function.name : body.name) ?? asString(body.type);
      // A cache marker is not part of what the model reads.
      const { cache_control: _, ...unmarked } = body;
      if (name) definitions.push({ name, body: unmarked });
    }
  }
  return definitions;
}
