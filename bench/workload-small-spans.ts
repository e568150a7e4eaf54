// The two extremes of grouping: many small spans in one trace, or each in a trace of its own.
import { writeContainer } from "./workload-containers.js";
import type { Truth } from "./workload-rows.js";

export const GROUPINGS = ["one-trace", "one-span-traces"] as const;
export type Grouping = (typeof GROUPINGS)[number];

const CALL_MICRO_DOLLARS = 350;

const timeAt = (seconds: number): string => new Date(Date.UTC(2026, 10, 1) + seconds * 1000).toISOString();

function modelCall(index: number): object {
  return {
    type: "GENERATION",
    name: "chat",
    model: "gpt-4o",
    input: [{ role: "user", content: `question ${index}` }],
    output: { role: "assistant", content: `The answer is ${index}` },
    usageDetails: { input: 100, output: 10 },
    totalCost: CALL_MICRO_DOLLARS / 1e6,
  };
}

/** Calls recur and some fail, so that the detectors have work to do. A failing call is never made twice. */
function toolCall(index: number): object {
  const outcome = index % 10 === 0 ? { input: { id: -index }, level: "ERROR" } : { output: { value: index % 500 } };
  return { type: "TOOL", name: `get_${index % 7}`, input: { id: index % 500 }, ...outcome };
}

export async function writeSmallSpans(grouping: Grouping, spans: number, file: string): Promise<Truth> {
  const alone = grouping === "one-span-traces";
  const truth: Truth = { spans, traces: alone ? spans : 1, microDollars: 0, retryLoops: 0, bytes: 0 };
  function* lines(): Generator<string> {
    for (let index = 0; index < spans; index++) {
      const isCall = alone || index % 2 === 1;
      const agent = index === 0 && { type: "AGENT", name: "agent", endTime: timeAt(spans) };
      const line = JSON.stringify({
        id: `s${index}`,
        traceId: alone ? `t${index}` : "t",
        parentObservationId: alone || agent ? null : "s0",
        startTime: timeAt(index),
        endTime: timeAt(index + 0.5),
        ...(isCall ? modelCall(index) : agent || toolCall(index)),
      });
      if (isCall) truth.microDollars += CALL_MICRO_DOLLARS;
      truth.bytes += line.length + 1;
      yield line;
    }
  }
  await writeContainer(lines(), file);
  return truth;
}
