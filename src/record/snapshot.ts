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
  if (Array.isArray(value) || value instanceof Set) return [...value].map((item) => snapshot(item, ancestors));
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return `(${value.byteLength} bytes)`;
  if (Symbol.asyncIterator in value) return "(stream)";
  if ("toJSON" in value && typeof value.toJSON === "function") return snapshot(value.toJSON(), ancestors);
  const source = (value instanceof Map ? Object.fromEntries(value) : value) as JsonObject;
  // Unlike assignment to a new object, a spread keeps an own `__proto__` as an ordinary property.
  const copy: JsonObject =
    value instanceof Error ? { ...source, name: value.name, message: value.message } : { ...source };
  for (const key of Object.keys(copy)) {
    const item = copy[key];
    if (item === undefined || typeof item === "function") delete copy[key];
    else copy[key] = snapshot(item, ancestors);
  }
  return copy;
}

export function snapshotObject(value: unknown): JsonObject {
  return { ...(snapshot(value) as JsonObject | null) };
}
