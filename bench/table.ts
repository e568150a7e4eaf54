// The rows that sections measure, and their Markdown table.
import type { Measurement } from "./measure.js";

export const atLeast = (limit: number): Target => ({ words: "at least", limit, isMet: (value) => value >= limit });
export const atMost = (limit: number): Target => ({ words: "at most", limit, isMet: (value) => value <= limit });
export const under = (limit: number): Target => ({ words: "under", limit, isMet: (value) => value < limit });

export interface Target {
  words: string;
  limit: number;
  isMet: (value: number) => boolean;
}

const UNITS = {
  ratio: (value: number) => `${value.toFixed(2)}×`,
  share: (value: number) => `${(value * 100).toFixed(1)}%`,
  bytes: (value: number) => `${whole(value / 1e6)} MB`,
  seconds: (value: number) => `${whole(value * 1000)} ms`,
};

export interface Row {
  measure: string;
  /** NaN if it could not be measured here. */
  value: number;
  unit: keyof typeof UNITS;
  target?: Target;
  subject?: Measurement;
  yardstick?: Measurement;
}

export const whole = (value: number): string => Math.round(value).toLocaleString("en-US");

/** How many times as fast as the yardstick the subject is. */
export function speedRow(measure: string, subject: Measurement, yardstick: Measurement, target?: Target): Row {
  return { measure, value: yardstick.seconds / subject.seconds, unit: "ratio", target, subject, yardstick };
}

/** How many times as long as the yardstick the subject takes. */
export function timeRow(measure: string, subject: Measurement, yardstick: Measurement, target?: Target): Row {
  return { ...speedRow(measure, subject, yardstick, target), value: subject.seconds / yardstick.seconds };
}

const time = (seconds?: number): string | undefined => seconds?.toFixed(seconds < 1 ? 3 : 2);

const COLUMNS: Record<string, (row: Row) => string | undefined> = {
  Measure: ({ measure }) => measure,
  Result: ({ value, unit }) => (Number.isNaN(value) ? "not measured" : UNITS[unit](value)),
  Target: ({ target, unit }) => target && `${target.words} ${UNITS[unit](target.limit)}`,
  Met: ({ target, value }) => (!target || Number.isNaN(value) ? undefined : target.isMet(value) ? "yes" : "no"),
  Seconds: ({ subject }) => time(subject?.seconds),
  "CPU s": ({ subject }) => time(subject?.cpuSeconds),
  "MB/s": ({ subject }) => (subject?.inputBytes ? whole(subject.inputBytes / 1e6 / subject.seconds) : undefined),
  "Peak MB": ({ subject }) => subject && whole(subject.peakBytes / 1e6),
  "Yardstick s": ({ yardstick }) => time(yardstick?.seconds),
  "Its CPU s": ({ yardstick }) => time(yardstick?.cpuSeconds),
};

const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;

export function tableHeader(): string {
  const titles = Object.keys(COLUMNS);
  return `${line(titles)}\n${line(titles.map(() => "---"))}`;
}

export function tableRow(row: Row): string {
  return line(Object.values(COLUMNS).map((cell) => cell(row) ?? ""));
}
