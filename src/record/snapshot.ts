import type { JsonObject } from "../model/json.js";
import { MAX_NESTING } from "../model/limits.js";

/** Leaves room for the document around the value. */
const MAX_DEPTH = MAX_NESTING / 2;

/** A copy as plain JSON, which later changes to the value cannot reach. What JSON lacks is described instead. */
export function snapshot(value: unknown, ancestors: object[] = []): unknown {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return null;
  if (ancestors.includes(value)) return "(circular)";
  if (ancestors.length >= MAX_DEPTH) return "(too deep)";
  const depth = ancestors.push(value);
  try {
    return copyObject(value, ancestors);
  } catch {
    // A getter, a proxy or a `toJSON` threw.
    return "(unreadable)";
  } finally {
    ancestors.length = depth - 1;
  }
}

function copyObject(value: object, ancestors: object[]): unknown {
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, (item) => snapshot(item, ancestors));
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return `(${value.byteLength} bytes)`;
  if ("toJSON" in value && typeof value.toJSON === "function") return snapshot(value.toJSON(), ancestors);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  if (value instanceof Error) entries.unshift(["name", value.name], ["message", value.message]);
  const kept = entries.filter(([, item]) => item !== undefined && typeof item !== "function");
  return Object.fromEntries(kept.map(([key, item]) => [String(key), snapshot(item, ancestors)]));
}

export function snapshotObject(value: unknown): JsonObject {
  return { ...(snapshot(value) as JsonObject | null) };
}
