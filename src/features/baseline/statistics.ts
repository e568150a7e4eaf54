// Compares two sets of runs workflow by workflow, so that neither more traffic nor another mix of it is a change.
//
//   after  = Σ later totals / Σ later bases
//   before = Σ (earlier mean × later base) / Σ later bases
//
// The margin is that of Welch's test on a stratified mean. It takes runs to be independent.

import type { Sample } from "../../model/baseline/baseline.js";
import { formatMoney, type Money, money, sumMoney, toDollars } from "../../model/money.js";

export interface Estimate {
  /** Means, in fixed point whatever their unit. */
  before: Money;
  after: Money;
  /** The difference over all the later runs. */
  total: Money;
  /** The runs of the smaller side. */
  runs: number;
  margin: number;
  /** Chance alone gives a difference this large less than one time in twenty. */
  significant: boolean;
}

export const sum = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

const meanOf = ({ total, base }: Sample): number => (base > 0 ? Number(total) / base : 0);

/** What an earlier total would have been over the later base. */
export function project(total: Money, earlierBase: number, laterBase: number): Money {
  return (total * BigInt(laterBase)) / BigInt(earlierBase);
}

export function pool(samples: readonly Sample[]): Sample {
  const total = formatMoney(sumMoney(samples.map((sample) => money(sample.total))));
  const base = sum(samples, (sample) => sample.base);
  const mean = base > 0 ? Number(total) / base : 0;
  const between = (sample: Sample): number => (sample.base * (meanOf(sample) - mean)) ** 2 / (sample.runs || 1);
  return {
    runs: sum(samples, ({ runs }) => runs),
    total,
    base,
    spread: sum(samples, (sample) => sample.spread + between(sample)),
  };
}

/** A count of the runs that have some property. */
export function proportion(hits: number, runs: number): Sample {
  return { runs, total: hits, base: runs, spread: hits * (1 - hits / runs) };
}

/** The variance between runs. One run shows none, so it borrows the other side's, or else is taken to vary widely. */
function variance(sample: Sample, other: Sample): number {
  const known = [sample, other].find(({ runs }) => runs > 1);
  if (!known) return Math.max(meanOf(sample), meanOf(other)) ** 2;
  return known.spread / (known.runs - 1) / (known.base / known.runs) ** 2;
}

/** Two rates are tested as if they were one, or no failure in ten runs would pass for certainty. */
function rateVariance(sample: Sample, other: Sample): number {
  const rate = meanOf(pool([sample, other]));
  return rate * (1 - rate);
}

/** The 97.5th percentile of Student's t, by its series in 1/df: within 1% from three degrees of freedom up. */
function criticalValue(freedom: number): number {
  return 1.96 + 2.372 / freedom + 2.822 / freedom ** 2 + 2.556 / freedom ** 3;
}

/** Null if no workflow has data on both sides. */
export function estimate(
  pairs: readonly (readonly [before: Sample, after: Sample])[],
  isRate = false,
): Estimate | null {
  const known = pairs.filter(([before, after]) => before.base > 0 && after.base > 0);
  if (known.length === 0) return null;
  const base = sum(known, ([, after]) => after.base);
  const earlier = sumMoney(known.map(([before, after]) => project(money(before.total), before.base, after.base)));
  const later = sumMoney(known.map(([, after]) => money(after.total)));
  const terms = known.flatMap(([before, after]) => {
    const term = (sample: Sample, other: Sample) => ({
      variance: ((after.base / base) ** 2 * (isRate ? rateVariance : variance)(sample, other)) / sample.runs,
      freedom: Math.max(1, sample.runs - 1),
    });
    return [term(before, after), term(after, before)];
  });
  const total = sum(terms, (term) => term.variance);
  const freedom = total ** 2 / sum(terms, (term) => term.variance ** 2 / term.freedom);
  const margin = total > 0 ? criticalValue(freedom) * Math.sqrt(total) : 0;
  const [before, after] = [earlier / BigInt(base), later / BigInt(base)];
  return {
    before,
    after,
    total: later - earlier,
    runs: Math.min(
      sum(known, ([sample]) => sample.runs),
      sum(known, ([, sample]) => sample.runs),
    ),
    margin,
    // Totals are kept to nine places, so a smaller difference is rounding.
    significant: Math.abs(toDollars(after - before)) > Math.max(margin, 1e-9),
  };
}
