import { describe, expect, test } from "vitest";
import { Random } from "../../../src/demo/random.js";
import { estimate, pool } from "../../../src/features/baseline/statistics.js";

describe("statistics", () => {
  const sampleOf = (values) => pool(values.map((value) => ({ runs: 1, total: value.toFixed(9), base: 1, spread: 0 })));

  test("the margin is Welch's", () => {
    // Variances 2.5 and 10, so 5.88 degrees of freedom, and t = 2.459.
    const found = estimate([[sampleOf([1, 2, 3, 4, 5]), sampleOf([2, 4, 6, 8, 10])]]);
    expect(found.margin).toBeCloseTo(2.459 * Math.sqrt(2.5), 1);
    expect(found.significant).toBe(false);
  });

  test("about one in twenty comparisons of like with like is called a change", () => {
    const random = new Random(1);
    const skewed = (count) => sampleOf(Array.from({ length: count }, () => Math.exp(random.int(0, 300) / 100)));
    const trials = Array.from({ length: 1000 }, () => estimate([[skewed(30), skewed(90)]]));
    const alarms = trials.filter(({ significant }) => significant).length;
    expect(alarms).toBeGreaterThan(25);
    expect(alarms).toBeLessThan(80);
  });
});
