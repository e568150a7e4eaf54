// The benchmark's Markdown table.
import { type Case, taskName } from "./cases.js";
import type { Measurement } from "./measure.js";
import type { Truth } from "./workload.js";

export interface Result extends Case {
  truth: Truth;
  subjectRuns: Measurement[];
  yardstickRuns: Measurement[];
}

function median(runs: Measurement[], measure: keyof Measurement): number {
  const sorted = runs.map((run) => run[measure]).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
const perSecond = (amount: number, runs: Measurement[]): number => amount / median(runs, "seconds");

const COLUMNS: Record<string, (result: Result) => string> = {
  Case: ({ subject }) => taskName(subject),
  Seconds: ({ subjectRuns }) => median(subjectRuns, "seconds").toFixed(2),
  "MB/s": ({ truth, subjectRuns }) => perSecond(truth.bytes / 1e6, subjectRuns).toFixed(1),
  "Spans/s": ({ truth, subjectRuns }) => whole(perSecond(truth.spans, subjectRuns)),
  "Peak MB": ({ subjectRuns }) => whole(median(subjectRuns, "peakBytes") / 1e6),
  "Store MB": ({ subjectRuns }) => (median(subjectRuns, "storeBytes") / 1e6).toFixed(1),
  Yardstick: ({ yardstick }) => taskName(yardstick),
  "Its MB/s": ({ truth, yardstickRuns }) => perSecond(truth.bytes / 1e6, yardstickRuns).toFixed(1),
  Ratio: ({ subjectRuns, yardstickRuns }) => `${(perSecond(1, subjectRuns) / perSecond(1, yardstickRuns)).toFixed(2)}×`,
};

const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;

export function tableHeader(): string {
  const titles = Object.keys(COLUMNS);
  return `${line(titles)}\n${line(titles.map(() => "---"))}`;
}

export function tableRow(result: Result): string {
  return line(Object.values(COLUMNS).map((cell) => cell(result)));
}
