import type { ArgumentFacts, Danger, SchemaFault } from "../../model/facts.js";
import { isObject, type JsonObject } from "../../model/json.js";
import { memoize } from "../../model/memo.js";
import type { SafeText } from "../../model/safe-text.js";
import { nameWords } from "../effect.js";
import { isVolatileKey } from "../values.js";
import { dangerOf } from "./target.js";

const MAX_DEPTH = 6;
const MAX_REPORTED = 5;
const MAX_IDENTIFIERS = 32;

export interface RequestContext {
  /** Whether the text was in the system prompt, a user turn or a tool result. Null when the prompt is unknown. */
  hasSeen: ((text: string) => boolean) | null;
  /** The declared tools by name. Null when none were exported. */
  definitions: ReadonlyMap<string, unknown> | null;
  protectKey: (key: string) => SafeText;
}

/** Checks a requested call against its declared schema and against the context. Undefined when nothing is amiss. */
export function checkArguments(tool: string, args: unknown, context: RequestContext): ArgumentFacts | undefined {
  const { hasSeen, definitions, protectKey } = context;
  let facts: ArgumentFacts | undefined;
  if (definitions) {
    const faults: SchemaFault<string>[] = definitions.has(tool) ? [] : [{ fault: "undeclared_tool", key: "" }];
    if (isObject(args)) checkValue(args, schemaOf(definitions.get(tool)), "", faults, 0);
    if (faults.length > 0)
      facts = { faults: faults.slice(0, MAX_REPORTED).map(({ fault, key }) => ({ fault, key: protectKey(key) })) };
  }
  if (!hasSeen) return facts;
  const found: [key: string, value: string][] = [];
  collectIdentifiers(args, "", found, 0);
  const unseen = found.filter(([, value]) => !hasSeen(value) && !hasSeen(value.toLowerCase()));
  if (unseen.length > 0)
    facts = { ...facts, unseen: [...new Set(unseen.map(([key]) => protectKey(key)))].slice(0, MAX_REPORTED) };
  const risk = dangerOf(tool, args, null);
  return risk?.selector ? { ...facts, ordered: wasGiven(risk.selector, risk.danger, hasSeen) } : facts;
}

/** A selection was given if its text was, or if it is an exact condition on values that were. */
function wasGiven(selector: string, danger: Danger, hasSeen: (text: string) => boolean): boolean {
  const appears = (text: string): boolean => hasSeen(text) || hasSeen(text.toLowerCase());
  if (danger === "narrow") return appears(selector);
  // A character or two turn up in any text.
  const wasNamed = (text: string): boolean => text.length >= 3 && appears(text);
  if (wasNamed(selector)) return true;
  if (/[*%]|!=|<>|\b(?:or|not)\b/i.test(selector)) return false;
  const values = [...selector.matchAll(/[=<>]\s*['"]?(\w+)/g)].map((match) => match[1] as string);
  return values.length > 0 && values.every(wasNamed);
}

function schemaOf(definition: unknown): unknown {
  if (!isObject(definition)) return undefined;
  const body = isObject(definition.function) ? definition.function : definition;
  return body.parameters ?? body.input_schema ?? body.inputSchema;
}

const TYPE_TESTS: Partial<Record<string, (value: unknown) => boolean>> = {
  string: (value) => typeof value === "string",
  // A very long integer has been turned into text, to keep its digits.
  number: (value) => typeof value === "number" || /^-?\d{16,}$/.test(String(value)),
  integer: (value) => Number.isInteger(value) || /^-?\d{16,}$/.test(String(value)),
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
};

/** The plain part of JSON Schema. References and alternatives are left unjudged, and so is null. */
function checkValue(value: unknown, schema: unknown, key: string, faults: SchemaFault<string>[], depth: number): void {
  if (!isObject(schema) || value === null || depth > MAX_DEPTH || faults.length >= MAX_REPORTED) return;
  if (typeof schema.type === "string" && TYPE_TESTS[schema.type.toLowerCase()]?.(value) === false)
    faults.push({ fault: "wrong_type", key });
  else if (Array.isArray(schema.enum) && typeof value !== "object" && !schema.enum.includes(value))
    faults.push({ fault: "not_in_enum", key });
  else if (Array.isArray(value)) for (const item of value) checkValue(item, schema.items, key, faults, depth + 1);
  else if (isObject(value) && isObject(schema.properties)) checkObject(value, schema, schema.properties, faults, depth);
}

function checkObject(
  value: JsonObject,
  schema: JsonObject,
  properties: JsonObject,
  faults: SchemaFault<string>[],
  depth: number,
): void {
  for (const key of Array.isArray(schema.required) ? schema.required : []) {
    if (typeof key === "string" && !Object.hasOwn(value, key)) faults.push({ fault: "missing", key });
  }
  const isOpen =
    schema.additionalProperties || schema.patternProperties || schema.allOf || schema.anyOf || schema.oneOf;
  const isClosed =
    schema.additionalProperties === false || (!isOpen && depth === 0 && Object.keys(properties).length > 0);
  for (const key in value) {
    if (Object.hasOwn(properties, key)) checkValue(value[key], properties[key], key, faults, depth + 1);
    else if (isClosed && !isVolatileKey(key)) faults.push({ fault: "unknown", key });
  }
}

const namesIdentifier = memoize((key: string): boolean => {
  return (
    /^(ids?|uuids?|numbers?|references?|refs?|skus?|arn)$/.test(nameWords(key).at(-1) ?? "") && !isVolatileKey(key)
  );
});

/** A model may work out a date, an amount or an airport code. It cannot work out an id. */
function collectIdentifiers(value: unknown, key: string, found: [string, string][], depth: number): void {
  if (typeof value === "string" || typeof value === "number") {
    const text = String(value);
    const isOpaque =
      text.length >= 4 && text.length <= 100 && /^[^\s]*\d[^\s]*$/.test(text) && !/^\d{4}-\d\d-\d\d/.test(text);
    if (isOpaque && namesIdentifier(key) && found.length < MAX_IDENTIFIERS) found.push([key, text.replace(/^#/, "")]);
  } else if (typeof value === "object" && value !== null && depth < MAX_DEPTH) {
    for (const inner in value)
      collectIdentifiers((value as JsonObject)[inner], Array.isArray(value) ? key : inner, found, depth + 1);
  }
}
