// A fast wrong answer is no result, so every timed run is compared with the generator's truth.
import { type Task, taskName } from "./cases.js";
import type { Truth } from "./workload.js";

interface Counts {
  span_count?: number;
  trace_count?: number;
  total_cost_usd?: number;
  issues_by_kind?: Record<string, number>;
}

function reportedTruth(task: Task, stdout: string): Partial<Truth> {
  const printed: Counts & { summary?: Counts } = JSON.parse(stdout);
  if (task.command !== "profile") return { spans: printed.span_count };
  const { summary = {} } = printed;
  return {
    spans: summary.span_count,
    traces: summary.trace_count,
    microDollars: Math.round(Number(summary.total_cost_usd) * 1e6),
    retryLoops: summary.issues_by_kind?.retry_loop ?? 0,
  };
}

export function checkCounts(task: Task, stdout: string, truth: Truth): void {
  for (const [measure, reported] of Object.entries(reportedTruth(task, stdout))) {
    const expected = truth[measure as keyof Truth];
    if (reported !== expected) {
      throw new Error(`${taskName(task)} reported ${measure} = ${reported}, but the input holds ${expected}`);
    }
  }
}
