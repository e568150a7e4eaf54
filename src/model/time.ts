import type { Micros } from "./span.js";

// A source with no clock, such as a chat transcript, still has an order, so its decoder puts message N at N µs. Analysis
// needs only such positions. Wherever a time is shown or queried, a position is no time, and becomes null.

/** Nothing was traced before 1971, so a smaller number is a position. */
export const FIRST_CLOCK_TIME: Micros = Date.UTC(1971, 0, 1) * 1000;

export function isoTime(time: Micros): string;
export function isoTime(time: Micros | null): string | null;
export function isoTime(time: Micros | null): string | null {
  return time === null ? null : new Date(Math.floor(time / 1000)).toISOString();
}

export function millisecondsBetween(start: Micros | null, end: Micros | null): number | null {
  return start === null || end === null ? null : (end - start) / 1000;
}
