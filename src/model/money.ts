/** US dollars, as a whole number of 10⁻¹² parts, so that sums are exact in any order. */
export type Money = bigint;

const PLACES = 12;
const PER_DOLLAR = 10 ** PLACES;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i;

/** Rounds to 12 places, half away from zero. Returns null for anything that is not a decimal number. */
export function parseMoney(usd: number | string): Money | null {
  // Below this bound the product is within 0.02 of the exact value.
  if (typeof usd === "number" && usd >= 0 && usd < 100) return BigInt(Math.round(usd * PER_DOLLAR));
  const match = DECIMAL.exec(String(usd));
  if (!match) return null;
  const [, sign, whole = "", fraction = "", exponent = "0"] = match;
  const amount = shift(BigInt(whole + fraction), PLACES - fraction.length + Number(exponent));
  return sign === "-" ? -amount : amount;
}

/** For amounts that we wrote ourselves, or that the config schema has checked. */
export function money(usd: number | string): Money {
  const amount = parseMoney(usd);
  if (amount === null) throw new TypeError("not an amount");
  return amount;
}

function shift(value: bigint, places: number): bigint {
  if (places >= 0) return value * 10n ** BigInt(places);
  const divisor = 10n ** BigInt(-places);
  return (value + divisor / 2n) / divisor;
}

/** A plain decimal string. Reports use nine places. */
export function formatMoney(amount: Money, places = 9): string {
  const rounded = shift(amount < 0n ? -amount : amount, places - PLACES);
  const digits = rounded.toString().padStart(places + 1, "0");
  return `${amount < 0n && rounded > 0n ? "-" : ""}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** For ratios and charts, never for sums. */
export function toDollars(amount: Money): number {
  return Number(amount) / PER_DOLLAR;
}

export function sumMoney(amounts: Iterable<Money>): Money {
  let total = 0n;
  for (const amount of amounts) total += amount;
  return total;
}

export function scaleMoney(amount: Money, factor: number): Money {
  return (amount * BigInt(Math.round(factor * PER_DOLLAR))) / BigInt(PER_DOLLAR);
}

/** Splits an amount in proportion to the weights. The parts sum to it exactly; with no weight, the first takes all. */
export function allocate(amount: Money, weights: readonly number[]): Money[] {
  let total = 0;
  for (const weight of weights) total += weight;
  if (total <= 0) return weights.map((_, index) => (index === 0 ? amount : 0n));
  const whole = Number(amount);
  let running = 0;
  let given = 0n;
  return weights.map((weight) => {
    running += weight;
    const rounded = BigInt(Math.round(whole * (running / total)));
    const due = running >= total || rounded > amount ? amount : rounded;
    const part = due - given;
    given = due;
    return part;
  });
}
