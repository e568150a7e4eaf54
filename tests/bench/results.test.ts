import { expect, test } from "vitest";
import { checkReported } from "../../bench/check.js";
import { interleave, type Measurement } from "../../bench/measure.js";
import { atLeast, atMost, speedRow, tableRow, timeRow, under } from "../../bench/table.js";

const taking = (seconds: number): Measurement => ({ seconds, cpuSeconds: 1, peakBytes: 1, mainThreadShare: 1 });

test("tasks take turns, and each gives its median", () => {
  const times = [9, 10, 1, 30, 2, 20];
  const next = (): Measurement => taking(times.shift() as number);
  expect(interleave(3, next, next)).toEqual([taking(2), taking(20)]);
});

test("a row says whether its target is met, unless it was not measured", () => {
  expect(tableRow(speedRow("a", taking(2), taking(1), atLeast(1)))).toContain("| 0.50× | at least 1.00× | no |");
  expect(tableRow(timeRow("a", taking(3), taking(2), atMost(1.5)))).toContain("| 1.50× | at most 1.50× | yes |");
  const unknown = tableRow({ measure: "a", value: Number.NaN, unit: "share", target: under(0.1) });
  expect(unknown).toContain("| not measured | under 10.0% |  |");
});

test("a wrong or missing figure is refused", () => {
  expect(() => checkReported("ingest", { spans: 2 }, { spans: 3 })).toThrow("spans = 2, but the truth is 3");
  expect(() => checkReported("ingest", { spans: undefined }, { spans: 3 })).toThrow("spans = undefined");
});
