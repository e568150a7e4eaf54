import { InputFault } from "../model/errors.js";
import { memoize } from "../model/memo.js";
import type { Micros } from "../model/span.js";
import { isAbsent, readNumber } from "./fields.js";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DATE_AND_TIME =
  /^(.+?)(?:T|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([ap]m)?\s*(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?(?:\s*\([^)]*\))?$/i;
const USUAL = /^\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}(?:Z|000)?$/;
const SPREADSHEET_EPOCH_DAYS = 25_569;
export const YEAR_2200 = 7_258_118_400e6;

const ADVICE = "write times as 2026-03-14T09:26:50Z";
const SHORTENED = "has lost its date or seconds, as a spreadsheet shortens times; use the file as it was exported";

/** A time with no zone is UTC, whatever the machine's zone. */
export function readTime(value: unknown, field: string): Micros | null {
  if (isAbsent(value)) return null;
  const time = typeof value === "number" ? fromNumber(value) : typeof value === "string" ? fromText(value) : null;
  if (typeof time === "number" && time >= 0 && time < YEAR_2200) return time;
  throw new InputFault(`${field} ${typeof time === "string" ? time : `is not a date and time; ${ADVICE}`}`);
}

/** The end of a span that states its length in milliseconds. */
export function endAfter(start: Micros, milliseconds: unknown, field: string): Micros | null {
  if (isAbsent(milliseconds)) return null;
  const length = readNumber(milliseconds);
  if (length === null || length < 0 || start + length * 1000 >= YEAR_2200) {
    throw new InputFault(`${field} is not a plain number of milliseconds`);
  }
  return start + Math.round(length * 1000);
}

/** For times that no figure depends on. */
export function optionalTime(value: unknown): Micros | null {
  try {
    return readTime(value, "");
  } catch {
    return null;
  }
}

/** Returns a time, null, or the reason that there is none. */
function fromText(raw: string): Micros | string | null {
  if (USUAL.test(raw)) {
    const day = dayStart(raw.slice(0, 10));
    const digits = (at: number): number => raw.charCodeAt(at) * 10 + raw.charCodeAt(at + 1) - 11 * 0x30;
    const seconds = digits(11) * 3600 + digits(14) * 60 + digits(17);
    return typeof day === "number" ? day + seconds * 1e6 + (digits(20) * 10 + raw.charCodeAt(22) - 0x30) * 1e3 : day;
  }
  if (raw.length > 80) return null;
  const text = raw.trim().replace(/^"(.*)"$/, "$1");
  if (/^\d+([.,]\d+)?$/.test(text)) return fromNumber(Number(text.replace(",", ".")));
  const match = DATE_AND_TIME.exec(text);
  if (!match) return /^\d+:\d\d([.,:]\d+)?$/.test(text) || dayStart(text) !== null ? SHORTENED : null;
  const [, date = "", hour, minute, second, fraction = "", half, sign, zoneHour = 0, zoneMinute = 0] = match;
  if (second === undefined) return SHORTENED;
  const day = dayStart(date);
  if (typeof day !== "number") return day;
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 60) return null;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHour) * 60 + Number(zoneMinute));
  return (
    day +
    ((hours * 60 + Number(minute) - zone) * 60 + Number(second)) * 1e6 +
    Number(fraction.padEnd(6, "0").slice(0, 6))
  );
}

/** Spreadsheet day numbers, and seconds to nanoseconds since 1970. For this century their ranges do not meet. */
function fromNumber(value: number): Micros | null {
  if (value > 30_000 && value < 80_000) return Math.round((value - SPREADSHEET_EPOCH_DAYS) * 86_400e3) * 1e3;
  if (value < 1e8) return null;
  return Math.round(value < 1e11 ? value * 1e6 : value < 1e14 ? value * 1e3 : value < 1e17 ? value : value / 1e3);
}

const dayStart = memoize((text: string): Micros | string | null => {
  const parts = text
    .toLowerCase()
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+/, "")
    .split(/[\s,./-]+/)
    .filter(Boolean);
  if (parts.length !== 3) return null;
  const named = parts.findIndex((part) => MONTHS.includes(part.slice(0, 3)));
  const numbers = parts.map((part, at) => (at === named ? MONTHS.indexOf(part.slice(0, 3)) + 1 : Number(part)));
  const [first, second, third] = numbers as [number, number, number];
  if (named !== 0 && parts[0]?.length === 4) return utcDay(first, second, third);
  const year = third < 100 ? 2000 + third : third;
  if (named === 0 || (named < 0 && second > 12)) return utcDay(year, first, second);
  if (named === 1 || first > 12 || first === second || text.includes(".")) return utcDay(year, second, first);
  return `could be day-first or month-first; ${ADVICE}`;
});

function utcDay(year: number, month: number, day: number): Micros | null {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() * 1000 : null;
}
