// Spans as the rows of a Langfuse observations export.
import type { Bill, BillOf, Buckets } from "./billing.js";
import { sum } from "./prices.js";
import type { Role } from "./role.js";
import type { ModelCall, Run, Span } from "./run.js";
import { PAYLOADS } from "./wire.js";

/** Langfuse stores costs to twelve decimals. */
function stored(usd: number): number {
  return Math.round(usd * 1e12) / 1e12;
}

function recordedBuckets({ model, caching }: Role): (keyof Buckets)[] {
  const buckets: (keyof Buckets)[] = ["input", "output"];
  if (caching !== "unrecorded") buckets.push("input_cache_read");
  if (caching !== "unrecorded" && model.api === "anthropic") buckets.push("input_cache_creation");
  if (model.reasons) buckets.push("output_reasoning_tokens");
  return buckets;
}

function details(amounts: Buckets, role: Role): Record<string, number> {
  const buckets = recordedBuckets(role);
  const total = stored(sum(buckets, (bucket) => amounts[bucket]));
  return { ...Object.fromEntries(buckets.map((bucket) => [bucket, stored(amounts[bucket])])), total };
}

function totalOnly(usd: number): object {
  return { costDetails: { total: stored(usd) }, totalCost: stored(usd) };
}

function modelCallFields(call: ModelCall, bill: Bill): object {
  const { role } = call;
  const { input, output } = PAYLOADS[role.model.api](call);
  return {
    model: role.model.name,
    modelParameters: { temperature: role.temperature, max_tokens: call.maxTokens },
    input: JSON.stringify(input),
    output: JSON.stringify(output),
    usageDetails: details(bill.tokens, role),
    ...(role.costExport !== "none" && totalOnly(bill.totalUsd)),
    ...(role.costExport === "buckets" && { costDetails: details(bill.usd, role) }),
  };
}

function payloadFields(span: Span, billOf: BillOf): object {
  if (span.type === "GENERATION") return modelCallFields(span, billOf(span));
  const fee = span.type === "TOOL" && span.feeUsd > 0 && totalOnly(span.feeUsd);
  return { input: span.input ?? null, output: span.output ?? null, ...fee };
}

export function* observationRows(runs: Run[], billOf: BillOf): Generator<object> {
  for (const { traceId, spans, context } of runs) {
    for (const span of spans) {
      yield {
        id: span.id,
        traceId,
        traceName: context.name,
        parentObservationId: span.parentId,
        type: span.type,
        name: span.name,
        startTime: new Date(span.start).toISOString(),
        endTime: new Date(span.end).toISOString(),
        level: span.error ? "ERROR" : "DEFAULT",
        statusMessage: span.error ?? null,
        userId: context.userId,
        sessionId: context.sessionId,
        release: context.release,
        environment: context.environment,
        metadata: {},
        ...payloadFields(span, billOf),
      };
    }
  }
}
