import { parseJson } from "./json.js";

// `JSON.parse` respells `1.0`, rounds integers past 2^53, reorders keys that look like integers and refuses `NaN`, all
// of which Python keeps. Here such tokens travel through JavaScript as marked strings, and are written back as they were.

const NUMBER_MARK = "\u0000\u0001";
const KEY_MARK = "\u0000\u0002";
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|NaN|-?Infinity|-?\d[\d.eE+-]*/g;
const MARKED = /(?<!\\)"\\u0000\\u000([12])([^"\\]*)"/g;

export function exactNumber(spelling: string): string {
  return NUMBER_MARK + spelling;
}

export function parseExact(text: string): unknown {
  const marked = text.replace(TOKEN, (token, colon?: string) => {
    if (token[0] === '"')
      return colon && /^"\d+"/.test(token) ? `${JSON.stringify(KEY_MARK).slice(0, -1)}${token.slice(1)}` : token;
    return String(Number(token)) === token && Number.isFinite(Number(token))
      ? token
      : JSON.stringify(exactNumber(token));
  });
  return parseJson(marked);
}

export function stringifyExact(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(MARKED, (_, mark: string, text: string) =>
    mark === "1" && /^(NaN|-?Infinity|-?\d[\d.eE+-]*)$/.test(text) ? text : `"${text}"`,
  );
}

/** Python writes `NaN` and `Infinity`, which JSON does not have. They are read as null. */
export function withoutNonFinite(text: string): string {
  return text.replace(TOKEN, (token) => (/^(NaN|-?Infinity)$/.test(token) ? "null" : token));
}
