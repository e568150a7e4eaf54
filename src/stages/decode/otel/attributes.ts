import { isObject, type JsonObject, parseIfText } from "../../../model/json.js";
import { memoize } from "../../../model/memo.js";
import { isAbsent, readText } from "../../../payload/fields.js";

/** Plain values by dotted name. An absent or empty value has no entry. */
export type Attributes = Map<string, unknown>;

/** What instrumentations write in place of content that they were told to hide. */
const HIDDEN = "__REDACTED__";

export function put(attributes: Attributes, key: string, value: unknown): void {
  if (!isAbsent(value) && value !== HIDDEN) attributes.set(key, value);
}

/** Reads OTLP's list of key and typed value, Jaeger's list of tags, or a plain map. */
export function readAttributes(raw: unknown): Attributes {
  const source = parseIfText(raw);
  const attributes: Attributes = new Map();
  if (isObject(source)) for (const key in source) put(attributes, key, source[key]);
  else if (Array.isArray(source)) {
    for (const item of source) if (typeof item?.key === "string") put(attributes, item.key, plainValue(item.value));
  }
  return attributes;
}

function plainValue(value: unknown): unknown {
  if (!isObject(value)) return value;
  const text = value.stringValue ?? value.string_value;
  if (text !== undefined && text !== null) return text;
  const integer = value.intValue ?? value.int_value;
  if (!isAbsent(integer)) return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
  const list = value.arrayValue ?? value.array_value;
  if (isObject(list)) return Array.isArray(list.values) ? list.values.map(plainValue) : [];
  const map = value.kvlistValue ?? value.kvlist_value;
  if (isObject(map)) return Object.fromEntries(readAttributes(map.values));
  return value.doubleValue ?? value.double_value ?? value.boolValue ?? value.bool_value ?? value.bytesValue ?? null;
}

/** Aliases name one value, so the first present is taken. */
export function first(attributes: Attributes, names: readonly string[]): unknown {
  for (const name of names) {
    const value = attributes.get(name);
    if (value !== undefined) return value;
  }
  return undefined;
}

export function firstText(attributes: Attributes, names: readonly string[]): string | null {
  return readText(first(attributes, names));
}

const splitAtIndex = memoize((key: string) => {
  const [, list, index, rest] = /^(.*?)\.(\d+)\.(.+)$/.exec(key) ?? [];
  return rest === undefined ? null : { list: list as string, index: Number(index), rest };
});

/** Gathers `list.N.rest` into one map for each N, in numeric order. */
export function indexed(attributes: Attributes, list: string): Attributes[] {
  const items = new Map<number, Attributes>();
  for (const [key, value] of attributes) {
    const parts = key.length > list.length ? splitAtIndex(key) : null;
    if (parts?.list !== list) continue;
    const item = items.get(parts.index);
    if (item) item.set(parts.rest, value);
    else items.set(parts.index, new Map().set(parts.rest, value));
  }
  return items.size === 0 ? [] : [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** The attributes under a prefix, without it. */
export function under(attributes: Attributes, prefix: string): JsonObject | null {
  const found: [string, unknown][] = [];
  for (const [key, value] of attributes) if (key.startsWith(prefix)) found.push([key.slice(prefix.length), value]);
  return found.length > 0 ? Object.fromEntries(found) : null;
}
