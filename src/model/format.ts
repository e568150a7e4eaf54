import { formatMoney, type Money, money } from "./money.js";

/** Digits in threes. Written out because `Intl` costs 20 ms to start. */
function grouped(digits: string): string {
  return digits.replace(/\B(?=(\d{3})+$)/g, ",");
}

export function formatCount(count: number): string {
  return grouped(Math.round(count).toString());
}

/** `3 calls`, `1 call`. */
export function plural(count: number, singular: string, many = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : many}`;
}

/** Cents from a dollar up; below that, three significant digits. */
export function formatUsd(value: Money | string): string {
  const signed = typeof value === "string" ? money(value) : value;
  if (signed < 0n) return `-${formatUsd(-signed)}`;
  const places = Math.min(9, Math.max(2, 15 - signed.toString().length));
  const [whole = "", fraction = ""] = formatMoney(signed, places).split(".");
  return `$${grouped(whole)}.${fraction.replace(/0+$/, "").padEnd(2, "0")}`;
}

export function formatPercent(fraction: number): string {
  const percent = fraction * 100;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return `${percent.toFixed(percent > 0 && percent < 9.95 ? 1 : 0)}%`;
}

/** `950`, `12.3k`, `4.5M`. */
export function formatCompact(count: number): string {
  if (count < 1000) return String(Math.round(count));
  const [size, unit] = count < 999_500 ? [1e3, "k"] : count < 999_500_000 ? [1e6, "M"] : [1e9, "B"];
  return `${(count / size).toFixed(count / size < 99.95 ? 1 : 0)}${unit}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return `${Math.round(milliseconds)} ms`;
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** `a, b and c`, naming at most `limit`. */
export function formatList(items: readonly string[], limit = 5): string {
  const shown = items.length > limit ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** A config key as a command or flag spells it. */
export function dashed(key: string): string {
  return key.replaceAll("_", "-");
}
