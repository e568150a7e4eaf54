import { type Digest, encodeBlocks, type Role } from "../../../model/facts.js";
import { isObject, type JsonObject, tryParseJson } from "../../../model/json.js";
import type { Hasher } from "../hasher.js";
import { canonical, openPayload, sameJson, toText } from "../payload.js";
import { splitBlocks } from "./blocks.js";
import { type Message, readMessage } from "./messages.js";
import type { Reply } from "./reply.js";
import { addSystem, type Definition, type Prompt, readDefinitions, readPrompt } from "./request.js";

/** A segment with its JSON, which is written once however many prompts repeat it. */
export interface Part {
  digest: Digest;
  json: string;
}

/** A prompt without its text. */
export interface Outline {
  definitionParts: Part[];
  messageParts: Part[];
  blocks: string | undefined;
  digest: Digest;
  temperature: number | undefined;
  /** Private: the caller redacts it for the preview. */
  newestMessage: string;
  /** Private: the request body, when the input was more than a list of messages. Contracts may name its fields. */
  body: JsonObject | null;
  /** Private: the messages, and the declared tools by name. */
  messages: readonly Message[];
  definitions: ReadonlyMap<string, unknown> | null;
}

interface Earlier {
  /** The input as text, when it was a JSON list of messages and nothing else. */
  list: string | null;
  messages: Message[];
  parts: Part[];
}

const MAX_REMEMBERED = 256;

/**
 * Outlines prompts. A prompt usually begins with the previous prompt of its trace, so only the new messages are
 * parsed and hashed. What is remembered changes speed, never a result.
 */
export class Outliner {
  private traces = new Map<string, Earlier>();
  private readonly definitions = new Map<string, { body: unknown; part: Part }>();
  private readonly blocks = new Map<Digest, string>();

  constructor(
    private readonly hasher: Hasher,
    private readonly protectName: (name: string) => string,
  ) {}

  outline(traceId: string, input: unknown, reply: Reply | null, definitions: unknown[] | undefined): Outline | null {
    const earlier = this.traces.get(traceId);
    const continued = continuation(earlier, input);
    const value = continued ? null : openPayload(input);
    const prompt = continued ?? readPrompt(value);
    if (!prompt) return null;
    let isList = typeof input === "string" && input.startsWith("[{") && input.endsWith("}]");
    isList &&= prompt.definitions.length === 0 && typeof value !== "string";
    if (reply?.instructions && prompt.messages[0]?.role !== "system") {
      addSystem(reply.instructions, prompt);
      isList = false;
    }

    const { messages } = prompt;
    const parts = this.messageParts(messages, earlier);
    remember(this.traces, traceId, { list: isList ? (input as string) : null, messages, parts });

    const tools = prompt.definitions.length > 0 ? prompt.definitions : (reply?.definitions ?? definitions);
    const declared = readDefinitions(tools ?? []);
    const first = parts[0] as Part;
    const newest = messages.at(-1) as Message;
    return {
      definitionParts: this.definitionParts(declared),
      messageParts: parts,
      blocks: this.systemBlocks(messages[0] as Message, first.digest),
      // Definitions are left out: some shapes of one call carry them and others do not.
      digest: parts.length === 1 ? first.digest : this.hasher.digest(parts.map(({ digest }) => digest).join("")),
      temperature: prompt.temperature,
      newestMessage: newest.text || describeCalls(newest),
      body: isObject(value) ? value : null,
      messages,
      definitions: declared.length > 0 ? new Map(declared.map(({ name, body }) => [name, body])) : null,
    };
  }

  private messageParts(messages: Message[], earlier: Earlier | undefined): Part[] {
    let unchanged = earlier !== undefined;
    let toolsByCall: Map<string | undefined, string> | undefined;
    let lastCalls: Message["calls"] = [];
    let answered = 0;
    return messages.map((message, index) => {
      if (message.calls.length > 0) {
        lastCalls = message.calls;
        answered = 0;
        if (toolsByCall) for (const call of message.calls) toolsByCall.set(call.id, call.name);
      }
      const inOrder = message.role === "tool" ? lastCalls[answered++] : undefined;
      unchanged &&= sameMessage(message, earlier?.messages[index]);
      if (unchanged) return earlier?.parts[index] as Part;

      const head = `${message.role} ${message.callId ?? ""} ${message.media}\n`;
      const digest = this.hasher.digest(head, message.text + describeCalls(message));
      const size = this.hasher.lastSize - (message.media ? Buffer.byteLength(head) : head.length);
      if (message.role !== "tool") return this.part(message.role, size, digest);

      let tool =
        message.tool ?? (message.callId === undefined || inOrder?.id === message.callId ? inOrder?.name : undefined);
      if (tool === undefined && message.callId !== undefined) {
        const calls = (): Message["calls"] => messages.slice(0, index).flatMap((before) => before.calls);
        toolsByCall ??= new Map(calls().map((call) => [call.id, call.name]));
        tool = toolsByCall.get(message.callId);
      }
      return this.part("tool", size, digest, tool);
    });
  }

  private definitionParts(declared: readonly Definition[]): Part[] {
    return declared.map(({ name, body }) => {
      const known = this.definitions.get(name);
      if (known && sameJson(known.body, body)) return known.part;
      const part = this.part("definition", Buffer.byteLength(toText(body)), this.hasher.digest(canonical(body)), name);
      remember(this.definitions, name, { body, part });
      return part;
    });
  }

  private part(role: Role, size: number, digest: Digest, tool?: string): Part {
    const name = tool === undefined ? "" : `,${JSON.stringify(this.protectName(tool))}`;
    return { digest, json: `["${role}",${size},"${digest}"${name}]` };
  }

  private systemBlocks({ role, text }: Message, digest: Digest): string | undefined {
    if (role !== "system" || digest === "" || text === "") return undefined;
    return this.blocks.get(digest) ?? remember(this.blocks, digest, encodeBlocks(splitBlocks(text, this.hasher)));
  }

  /** Lets go of the prompts of a chunk, which may be large. */
  forgetTraces(): void {
    // V8 links a cleared table to the next, which keeps every later one alive until a full collection.
    this.traces = new Map();
  }
}

function remember<T>(cache: Map<string, T>, key: string, value: T): T {
  if (cache.size >= MAX_REMEMBERED) cache.clear();
  cache.set(key, value);
  return value;
}

/** The `prompt` and `blocks` members of a call's input facts, as JSON. */
export function outlineJson(parts: readonly Part[], blocks: string | undefined): string {
  return `"prompt":[${parts.map(({ json }) => json).join(",")}]${blocks === undefined ? "" : `,"blocks":"${blocks}"`}`;
}

/** Parses only what a list of messages adds to the one before it. */
function continuation(earlier: Earlier | undefined, input: unknown): Prompt | null {
  if (!earlier?.list || typeof input !== "string") return null;
  const shared = earlier.list.length - 1;
  if (input[shared] !== "," || input.slice(0, shared) !== earlier.list.slice(0, shared)) return null;
  const added = tryParseJson(`[${input.slice(shared + 1)}`);
  if (!Array.isArray(added) || added.length === 0) return null;
  const prompt: Prompt = { messages: [...earlier.messages], definitions: [] };
  for (const item of added) readMessage(item, prompt);
  return prompt;
}

function sameMessage(a: Message, b: Message | undefined): boolean {
  return a === b || sameJson(a, b);
}

function describeCalls({ calls }: Pick<Message, "calls">): string {
  let text = "";
  for (const call of calls) text += `${call.name}\n${toText(call.args)}\n`;
  return text;
}

export function describeReply(reply: Reply): string {
  return reply.text && reply.calls.length > 0
    ? `${reply.text}\n${describeCalls(reply)}`
    : reply.text || describeCalls(reply);
}
