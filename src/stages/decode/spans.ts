import type { Span, SpanKind, TraceContext } from "../../model/span.js";
import { SPAN_KINDS } from "../../model/span.js";

export const NO_CONTEXT: TraceContext = {
  traceName: null,
  userId: null,
  sessionId: null,
  environment: null,
  release: null,
  tags: null,
};

/** A span with nothing but what is given. */
export function newSpan(fields: Pick<Span, "traceId" | "spanId" | "kind" | "name" | "start"> & Partial<Span>): Span {
  return {
    parentId: null,
    end: fields.start,
    updated: null,
    status: "ok",
    statusMessage: null,
    model: null,
    promptName: null,
    usage: null,
    cost: null,
    input: null,
    output: null,
    inputCut: false,
    outputCut: false,
    metadata: null,
    context: NO_CONTEXT,
    call: {},
    ...fields,
  };
}

const KIND_BY_WORD = new Map<string, SpanKind>([
  ...SPAN_KINDS.map((kind) => [kind, kind] as const),
  ["llm", "model"],
  ["generation", "model"],
  ["retriever", "retrieval"],
  ["reranker", "retrieval"],
  ["prompt", "chain"],
  ["parser", "chain"],
  ["workflow", "chain"],
  ["task", "chain"],
]);

/** Our own kinds, and the words that several producers share for them. */
export function kindNamed(word: unknown): SpanKind | undefined {
  return typeof word === "string" ? KIND_BY_WORD.get(word.trim().toLowerCase()) : undefined;
}

/**
 * A tool that is only flagged as failed has its error as its result. That text is a payload, which the privacy
 * settings may forbid keeping, so it is marked as an error where it is and does not become the status message.
 */
export function withErrorInResult(span: Span): Span {
  const isFlagged = span.kind !== "model" && span.status === "error" && span.statusMessage === null;
  return isFlagged && typeof span.output === "string" ? { ...span, output: { error: span.output } } : span;
}
