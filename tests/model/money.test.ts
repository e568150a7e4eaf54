import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatUsd } from "../../src/model/format.js";
import { allocate, formatMoney, money, parseMoney, sumMoney } from "../../src/model/money.js";

describe("money", () => {
  test.each([
    [7.5e-7, "0.000000750000"],
    ["7.5E-7", "0.000000750000"],
    [0.000234449999, "0.000234449999"],
    [0.00010635000000000001, "0.000106350000"],
    [12345.678, "12345.678000000000"],
    [".5", "0.500000000000"],
  ])("%s is exact", (usd, text) => expect(formatMoney(money(usd), 12)).toBe(text));

  test.each(["", ".", "1,5", "NaN", "0x10"])("%j is not an amount", (text) => expect(parseMoney(text)).toBeNull());

  test("an amount survives being written as text or as a number", () => {
    const property = fc.property(fc.bigInt({ min: 0n, max: 10n ** 15n - 1n }), (amount) => {
      const text = formatMoney(amount, 12);
      expect([money(text), money(Number(text))]).toEqual([amount, amount]);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("shares are never negative, and sum to the whole", () => {
    const weights = fc.array(fc.double({ min: 0, max: 1e9, noNaN: true }), { minLength: 1, maxLength: 20 });
    const property = fc.property(fc.bigInt({ min: 0n, max: 10n ** 17n }), weights, (amount, list) => {
      const shares = allocate(amount, list);
      expect(sumMoney(shares)).toBe(amount);
      expect(shares.every((share) => share >= 0n)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("amounts read well at any size", () => {
    expect(["0", "0.06", "0.00031155", "0.9999", "1234.567"].map(formatUsd)).toEqual([
      "$0.00",
      "$0.06",
      "$0.000312",
      "$1.00",
      "$1,234.57",
    ]);
  });
});
