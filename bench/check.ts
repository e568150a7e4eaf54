// A fast wrong answer is no result, so every timed run is compared with the generator's truth.
import type { Summary } from "../src/index.js";
import type { Truth } from "./workload.js";

/** Of real text, only the count and the size are known. */
export type Known = Partial<Truth> & Pick<Truth, "spans" | "bytes">;

export const toMicroDollars = (usd: string): number => Math.round(Number(usd) * 1e6);

export function totalsOf(summary: Summary): Partial<Truth> {
  return {
    spans: summary.span_count,
    traces: summary.trace_count,
    microDollars: toMicroDollars(summary.total_cost_usd),
    retryLoops: summary.issues_by_kind.retry_loop ?? 0,
  };
}

/** A fact that the truth does not hold is not checked. */
export function checkReported<Facts extends object>(task: string, reported: Partial<Facts>, truth: Facts): void {
  for (const [fact, value] of Object.entries(reported)) {
    const expected = truth[fact as keyof Facts];
    if (expected !== undefined && value !== expected)
      throw new Error(`${task} reported ${fact} = ${value}, but the truth is ${expected}`);
  }
}
