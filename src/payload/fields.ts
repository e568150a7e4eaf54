import { InputFault } from "../model/errors.js";
import { isObject, type JsonObject, parseIfText } from "../model/json.js";
import { MAX_SPAN_COST_USD, MAX_SPAN_TOKENS } from "../model/limits.js";
import { type Money, money, parseMoney } from "../model/money.js";

// Readers of single fields. An error names the field, never its value.

const MAX_COST = money(MAX_SPAN_COST_USD);
const ROUNDED_BY_SPREADSHEET = /^\d(?:[.,]\d+)?E\+\d+$/;

export function isAbsent(value: unknown): value is null | undefined | "" {
  return value === null || value === undefined || value === "";
}

export function readText(value: unknown): string | null {
  if (typeof value === "string") return value.trim() || null;
  return typeof value === "number" || typeof value === "boolean" ? String(value) : null;
}

export function readId(value: unknown, field: string): string | null {
  const id = readText(value);
  if (id?.includes("+") && ROUNDED_BY_SPREADSHEET.test(id)) {
    throw new InputFault(`${field} was rounded to a number by a spreadsheet; use the file as it was exported`);
  }
  return id;
}

export function requireId(value: unknown, field: string): string {
  const id = readId(value, field);
  if (id === null) throw new InputFault(`${field} is missing`);
  return id;
}

/** `1,234` could be either of two numbers, so it is left to fail. */
function withDecimalPoint(text: string): string {
  return /^[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(/^(\d+),(\d+(?:e[+-]?\d+)?)$/i, "$1.$2");
}

export function readNumber(value: unknown): number | null {
  if (typeof value === "number") return value;
  if (typeof value === "boolean") return Number(value);
  const number = typeof value === "string" && value.trim() !== "" ? Number(withDecimalPoint(value.trim())) : Number.NaN;
  return Number.isFinite(number) ? number : null;
}

export function readTokens(value: unknown, field: string): number {
  // In `1.900` the point may mark thousands.
  const count = typeof value === "string" && /^[1-9]\d{0,2}\.\d{3}$/.test(value) ? null : readNumber(value);
  if (count === null || count < 0 || count > MAX_SPAN_TOKENS) {
    throw new InputFault(`${field} holds a token count that is not a number from 0 to ${MAX_SPAN_TOKENS}`);
  }
  return Math.round(count);
}

export function readCost(value: unknown, field: string): Money {
  const amount =
    typeof value === "number"
      ? parseMoney(value)
      : typeof value === "string"
        ? parseMoney(withDecimalPoint(value.replace(/^\s*\$/, "").trim()))
        : null;
  if (amount === null || amount < 0n || amount > MAX_COST) {
    throw new InputFault(`${field} holds a cost that is not a plain number of dollars from 0 to ${MAX_SPAN_COST_USD}`);
  }
  return amount;
}

/** A map that totals depend on: if it is there, it must be readable. */
export function readMap(value: unknown, field: string): JsonObject | null {
  if (isAbsent(value) || value === "null") return null;
  const map = parseIfText(typeof value === "string" ? value.trim() : value);
  if (isObject(map)) return map;
  // Parquet maps that pandas has rewritten come as lists of pairs.
  if (Array.isArray(map) && map.every((pair) => Array.isArray(pair))) return Object.fromEntries(map);
  throw new InputFault(`${field} is not a JSON object`);
}

export function optionalMap(value: unknown): JsonObject | null {
  const map = value === "{}" ? null : parseIfText(value);
  return isObject(map) ? map : null;
}

export function optionalList(value: unknown): unknown[] | null {
  const list = parseIfText(value);
  return Array.isArray(list) && list.length > 0 ? list : null;
}

const NO_FIELDS: JsonObject = Object.freeze({});

/** For reaching into a map that may be absent, or JSON text. */
export function fieldsOf(value: unknown): JsonObject {
  return optionalMap(value) ?? NO_FIELDS;
}

export function objectsIn(value: unknown): JsonObject[] {
  return optionalList(value)?.filter(isObject) ?? [];
}

export function readTags(value: unknown): string[] | null {
  const tags = optionalList(value)?.filter((tag) => typeof tag === "string");
  return tags?.length ? tags : null;
}
