import { InputFault } from "./errors.js";
import { MAX_NESTING, MEGABYTE, TOO_DEEP } from "./limits.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** `JSON.parse`, but refusing large, deeply nested text before it can fill the heap with empty arrays. */
export function parseJson(text: string): unknown {
  if (text.length > MEGABYTE && nestsTooDeep(text)) throw new InputFault(TOO_DEEP);
  return JSON.parse(text);
}

/** Undefined when the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Exports hold maps and lists either parsed or as JSON text. */
export function parseIfText(value: unknown): unknown {
  return typeof value === "string" && (value[0] === "{" || value[0] === "[") ? (tryParseJson(value) ?? value) : value;
}

function nestsTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) inString = !inString;
    else if (inString) at += code === 0x5c ? 1 : 0;
    else if ((code | 0x20) === 0x7d) depth--;
    else if ((code | 0x20) === 0x7b && ++depth > 2 * MAX_NESTING) return true;
  }
  return false;
}
