import type { Digest, InputFacts, OutputFacts, Request } from "../../model/facts.js";
import { isObject } from "../../model/json.js";
import type { Span } from "../../model/span.js";
import { effectOf } from "./effect.js";
import { errorInOutput } from "./errors.js";
import type { Hasher } from "./hasher.js";
import { canonical, isVolatileKey, openArguments, openPayload, shapeOf, toText } from "./payload.js";
import { readToolCalls } from "./prompt/messages.js";
import { describeReply, Outliner } from "./prompt/outline.js";
import { type Reply, readReply } from "./prompt/reply.js";
import type { Scrubber } from "./scrubber.js";

/** What is taken from one payload before it is dropped. */
export interface Taken<Facts> {
  hash: Digest | null;
  facts: Facts | null;
  /** Private: the text from which the preview is cut. */
  text: string | null;
}

export interface PayloadFacts {
  input: Taken<InputFacts>;
  output: Taken<OutputFacts>;
  /** Private: an error that a call returned as its result. */
  carriedError: string | null;
}

const NOTHING = { hash: null, facts: null, text: null } as const;
const TOKEN_LIMIT = /^(length|max[_-]?(output[_-]?)?tokens|model_context_window_exceeded)$/i;
const OPENS_AS_JSON = /^\s*(\{\s*"|\[\s*[{"])/;

export class FactReader {
  readonly outliner: Outliner;

  constructor(
    private readonly hasher: Hasher,
    private readonly scrubber: Scrubber,
  ) {
    this.outliner = new Outliner(hasher, scrubber.sharedLabel);
  }

  read(span: Span): PayloadFacts {
    const taken = span.kind === "model" ? this.readModelCall(span) : this.readCall(span);
    const { messageIndex, resultIndex } = span.call;
    if (messageIndex !== undefined) taken.input.facts = { ...taken.input.facts, messageIndex, resultIndex };
    return taken;
  }

  private readCall(span: Span): PayloadFacts {
    const input = span.inputCut ? null : openArguments(span.input);
    const output = span.outputCut ? null : openPayload(span.output);
    const taken = this.takeInput(span, input);
    const effect = span.kind === "retrieval" ? "read" : span.kind === "agent" ? undefined : effectOf(span.name, input);
    if (effect || span.call.callId) {
      taken.facts ??= {};
      taken.facts.effect = effect;
      if (span.call.callId) taken.facts.callId = this.scrubber.id(span.call.callId);
    }
    return {
      input: taken,
      output: {
        hash: output === null ? null : this.hasher.digest(canonical(output)),
        facts: output === null ? null : { shape: shapeOf(output, this.scrubber.label) },
        text: previewText(span.output, output),
      },
      carriedError: span.kind === "agent" ? null : errorInOutput(output, input),
    };
  }

  private takeInput(span: Span, input: unknown): Taken<InputFacts> {
    if (input === null) return { ...NOTHING, text: previewText(span.input, input) };
    let hasVolatileKey = false;
    const whole = canonical(input, (key) => {
      hasVolatileKey ||= isVolatileKey(key);
      return false;
    });
    const facts: InputFacts = { shape: shapeOf(input, this.scrubber.label) };
    if (hasVolatileKey) facts.fingerprint = this.hasher.digest(canonical(input, isVolatileKey));
    return { hash: this.hasher.digest(whole), facts, text: previewText(span.input, input) };
  }

  private readModelCall(span: Span): PayloadFacts {
    const output = span.outputCut ? null : openPayload(span.output);
    const { call } = span;
    const reply = output === null && !call.toolCalls ? null : readReply(output);
    if (reply?.calls.length === 0 && call.toolCalls) reply.calls = readToolCalls(call.toolCalls);

    const hasInput = span.input !== null && !span.inputCut;
    const outline = hasInput ? this.outliner.outline(span.traceId, span.input, reply, call.toolDefinitions) : null;
    const input: Taken<InputFacts> = outline
      ? {
          hash: outline.digest,
          facts: {
            prompt: outline.segments,
            blocks: outline.blocks,
            temperature: call.temperature ?? outline.temperature,
          },
          text: outline.newestMessage,
        }
      : this.takeInput(span, hasInput ? openPayload(span.input) : null);
    if (input.facts && call.continues !== undefined) {
      input.facts.continues = this.scrubber.id(call.continues);
      input.facts.prompt = outline?.segments.filter(([role]) => role !== "definition") ?? [];
      input.hash = this.hasher.digest(`${call.continues} ${input.hash}`);
    }
    if (outline?.body && input.facts) input.facts.shape = shapeOf(outline.body, this.scrubber.label);
    const stopped = TOKEN_LIMIT.test(reply?.finishReason ?? call.finishReason ?? "");
    if (reply) return { input, output: this.takeReply(reply, output, stopped), carriedError: null };
    const facts: OutputFacts | null = stopped ? { cut: "token_limit" } : null;
    return { input, output: { hash: null, facts, text: previewText(span.output, null) }, carriedError: null };
  }

  private takeReply(reply: Reply, output: unknown, stopped: boolean): Taken<OutputFacts> {
    const facts: OutputFacts = {};
    const structured = OPENS_AS_JSON.test(reply.text) ? openPayload(reply.text) : undefined;
    let isBroken = typeof structured === "string";
    if (reply.calls.length > 0) {
      facts.requests = reply.calls.map(({ name, args, id }): Request => {
        const value = openArguments(args);
        isBroken ||= typeof value === "string" && OPENS_AS_JSON.test(value);
        const request: Request = [this.scrubber.label(name), this.hasher.digest(canonical(value))];
        if (id) request.push(this.scrubber.id(id));
        return request;
      });
    }
    if (stopped || isBroken) facts.cut = stopped ? "token_limit" : "unparseable";
    // A contract on a model call may mean the response or the JSON in its text, so the shape has the keys of both.
    const shaped = isObject(structured) && isObject(output) ? { ...output, ...structured } : output;
    if (shaped !== null) facts.shape = shapeOf(shaped, this.scrubber.label);
    // The hash is of the reply alone, because a response body holds an id and a time that differ on every call.
    const text = describeReply(reply);
    return { hash: this.hasher.digest(text), facts, text };
  }
}

/** Text that was encoded twice reads better decoded; otherwise the source's own text saves serializing. */
function previewText(raw: unknown, value: unknown): string | null {
  if (raw === null || (raw === "null" && value === null)) return null;
  if (typeof value === "string") return value;
  return typeof raw === "string" && (raw[0] !== '"' || value === null) ? raw : toText(value ?? raw);
}
