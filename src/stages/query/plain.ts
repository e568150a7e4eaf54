import { formatMoney, type Money } from "../../model/money.js";
import type { Micros } from "../../model/span.js";

/** A result as users get it: each amount is a string with nine decimals. */
export type Plain<T> = T extends bigint
  ? string
  : T extends readonly (infer Item)[]
    ? Plain<Item>[]
    : T extends object
      ? { [Key in keyof T]: Plain<T[Key]> }
      : T;

export function plain<T>(value: T): Plain<T> {
  if (typeof value === "bigint") return formatMoney(value as Money) as Plain<T>;
  if (Array.isArray(value)) return value.map(plain) as Plain<T>;
  if (typeof value !== "object" || value === null) return value as Plain<T>;
  const result: Record<string, unknown> = { ...(value as object) };
  for (const key in result) result[key] = plain(result[key]);
  return result as Plain<T>;
}

export function isoTime(time: Micros): string {
  return new Date(Math.floor(time / 1000)).toISOString();
}

/** SQL for a sum of dollars that is zero, and still Money, when there are no rows. */
export function sumUsd(column: string, condition = "true"): string {
  return `coalesce(sum(${column}) FILTER (${condition}), 0)::DECIMAL(38,12)`;
}

/** A run recorded with no times, such as a transcript, is stored as starting at 1970-01-01. */
export const HAS_CLOCK = "start_time > '1970-01-02'";

export function clockTime(time: Micros): string | null {
  return time > 86_400e6 ? isoTime(time) : null;
}
