import fc from "fast-check";
import { expect, test } from "vitest";
import { align } from "../../../src/features/run-diff/align.js";

const equal = (a, b) => Number(a === b);

test("an alignment keeps both sequences whole, and pairs only what is alike", () => {
  const sequence = fc.array(fc.nat(3), { maxLength: 12 });
  fc.assert(
    fc.property(sequence, sequence, (a, b) => {
      const pairs = align(a, b, equal);
      expect([0, 1].map((side) => pairs.flatMap((pair) => pair[side] ?? []))).toEqual([a, b]);
      expect(pairs.filter(([x, y]) => x !== null && y !== null && x !== y)).toEqual([]);
    }),
  );
});

test("an alignment has the greatest likeness, even where its first items are only partly alike", () => {
  // As with steps: the first letter is the kind, and the second is an input that may be unknown.
  const likeness = (a, b) => (a[0] !== b[0] ? 0 : a === b && a.length > 1 ? 5 : 1);
  const greatest = (a, b) =>
    a.length === 0 || b.length === 0
      ? 0
      : Math.max(
          likeness(a[0], b[0]) + greatest(a.slice(1), b.slice(1)),
          greatest(a.slice(1), b),
          greatest(a, b.slice(1)),
        );
  const sequence = fc.array(fc.constantFrom("m", "m1", "m2", "t1"), { maxLength: 6 });
  fc.assert(
    fc.property(sequence, sequence, (a, b) => {
      const total = align(a, b, likeness).reduce((sum, [x, y]) => sum + (x && y ? likeness(x, y) : 0), 0);
      expect(total).toBe(greatest(a, b));
    }),
  );
});

test("the work of aligning what two runs share grows only with its length", () => {
  const steps = Array.from({ length: 5000 }, (_, index) => index);
  let comparisons = 0;
  align(steps, [...steps, -1], (a, b) => {
    comparisons++;
    return equal(a, b);
  });
  expect(comparisons).toBeLessThan(10 * steps.length);
});

test("runs longer than a window stay in step", () => {
  const a = Array.from({ length: 3000 }, (_, index) => index);
  const b = a.flatMap((item) => (item % 100 === 7 ? [] : item % 250 === 0 ? [-1, item] : [item]));
  expect(align(a, b, equal).filter(([x, y]) => x === y)).toHaveLength(2970);
});
