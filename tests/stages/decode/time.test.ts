import { expect, test } from "vitest";
import { readTime } from "../../../src/payload/time.js";

test.each([
  "2026-03-14T09:26:50.000Z",
  "2026-03-14 09:26:50.000000",
  '"2026-03-14T09:26:50.000Z"',
  "2026-03-14T14:56:50+05:30",
  "2026-03-14 04:26:50-0500",
  "2026/03/14 09:26:50",
  "14/03/2026 09:26:50",
  "3/14/26 9:26:50 AM",
  "14.03.2026 09:26:50,000",
  "Mar 14, 2026, 9:26:50 am",
  "Sat, 14 Mar 2026 09:26:50 GMT",
  1773480410,
  1773480410000,
  "46095.393634259259",
])("the time %s is read as UTC", (value) =>
  expect(readTime(value, "time")).toBe(Date.UTC(2026, 2, 14, 9, 26, 50) * 1000),
);

test.each(["2026-02-30T00:00:00.000Z", "2026-03-14T25:00:00Z", "03/04/2026 09:00:00", "soon", 12])(
  "the time %s is refused",
  (value) => {
    expect(() => readTime(value, "startTime")).toThrow(/^startTime /);
  },
);
