import type { Span, TraceContext } from "../../model/span.js";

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
