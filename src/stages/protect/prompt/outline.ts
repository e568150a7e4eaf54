import { type Digest, encodeBlocks, type Segment } from "../../../model/facts.js";
import { isObject, type JsonObject, tryParseJson } from "../../../model/json.js";
import type { Hasher } from "../hasher.js";
import { canonical, openPayload, sameJson, toText } from "../payload.js";
import { splitBlocks } from "./blocks.js";
import { type Message, readMessage } from "./messages.js";
import type { Reply } from "./reply.js";
import { addSystem, type Definition, type Prompt, readDefinitions, readPrompt } from "./request.js";

/** A prompt without its text. */
export interface Outline {
  segments: Segment[];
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
  segments: Segment[];
}

const MAX_REMEMBERED = 256;

/**
 * Outlines prompts. A prompt usually begins with the previous prompt of its trace, so only the new messages are
 * parsed and hashed. What is remembered changes speed, never a result.
 */
export class Outliner {
  private readonly traces = new Map<string, Earlier>();
  private readonly definitions = new Map<string, { body: unknown; segment: Segment }>();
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
    const segments = this.messageSegments(messages, earlier);
    remember(this.traces, traceId, { list: isList ? (input as string) : null, messages, segments });

    const tools = prompt.definitions.length > 0 ? prompt.definitions : (reply?.definitions ?? definitions);
    const declared = readDefinitions(tools ?? []);
    const newest = messages.at(-1) as Message;
    return {
      segments: tools ? [...this.definitionSegments(declared), ...segments] : segments,
      blocks: this.systemBlocks(messages[0] as Message, segments[0] as Segment),
      // Definitions are left out: some shapes of one call carry them and others do not.
      digest:
        segments.length === 1 ? (segments[0] as Segment)[2] : this.hasher.digest(segments.map((s) => s[2]).join("")),
      temperature: prompt.temperature,
      newestMessage: newest.text || describeCalls(newest),
      body: isObject(value) ? value : null,
      messages,
      definitions: declared.length > 0 ? new Map(declared.map(({ name, body }) => [name, body])) : null,
    };
  }

  private messageSegments(messages: Message[], earlier: Earlier | undefined): Segment[] {
    let unchanged = earlier !== undefined;
    let toolsByCall: Map<string | undefined, string> | undefined;
    let lastCalls: Message["calls"] = [];
    let answered = 0;
    return messages.map((message, index) => {
      if (message.calls.length > 0) {
        [lastCalls, answered] = [message.calls, 0];
        for (const call of message.calls) toolsByCall?.set(call.id, call.name);
      }
      const inOrder = message.role === "tool" ? lastCalls[answered++] : undefined;
      unchanged &&= sameMessage(message, earlier?.messages[index]);
      if (unchanged) return earlier?.segments[index] as Segment;

      const head = `${message.role} ${message.callId ?? ""} ${message.media}\n`;
      const digest = this.hasher.digest(head, message.text + describeCalls(message));
      const size = this.hasher.lastSize - (message.media ? Buffer.byteLength(head) : head.length);
      if (message.role !== "tool") return [message.role, size, digest];

      let tool =
        message.tool ?? (message.callId === undefined || inOrder?.id === message.callId ? inOrder?.name : undefined);
      if (tool === undefined && message.callId !== undefined) {
        const calls = (): Message["calls"] => messages.slice(0, index).flatMap((before) => before.calls);
        toolsByCall ??= new Map(calls().map((call) => [call.id, call.name]));
        tool = toolsByCall.get(message.callId);
      }
      return tool === undefined ? ["tool", size, digest] : ["tool", size, digest, this.protectName(tool)];
    });
  }

  private definitionSegments(declared: readonly Definition[]): Segment[] {
    return declared.map(({ name, body }) => {
      const known = this.definitions.get(name);
      if (known && sameJson(known.body, body)) return known.segment;
      const digest = this.hasher.digest(canonical(body));
      const segment: Segment = ["definition", Buffer.byteLength(toText(body)), digest, this.protectName(name)];
      remember(this.definitions, name, { body, segment });
      return segment;
    });
  }

  private systemBlocks(first: Message, [role, , digest]: Segment): string | undefined {
    if (role !== "system" || digest === "" || first.text === "") return undefined;
    const blocks = this.blocks.get(digest) ?? encodeBlocks(splitBlocks(first.text, this.hasher));
    remember(this.blocks, digest, blocks);
    return blocks;
  }

  /** Lets go of the prompts of a chunk, which may be large. */
  forgetTraces(): void {
    this.traces.clear();
  }
}

function remember<T>(cache: Map<string, T>, key: string, value: T): void {
  if (cache.size >= MAX_REMEMBERED) cache.clear();
  cache.set(key, value);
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
