import { formatMoney, type Money } from "../model/money.js";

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
