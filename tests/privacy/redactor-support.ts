import { type RedactionRules, Redactor } from "../../src/privacy/redact/redactor.js";

export const ALL_RULES: RedactionRules = {
  emails: true,
  phone_numbers: true,
  api_keys: true,
  credit_cards: true,
  jwt_tokens: true,
  custom_patterns: [],
};
export const redactor = new Redactor(ALL_RULES);

/** The text as a JSON string, inside as many others as `levels` says. */
export function nest(text: string, levels: number): string {
  return levels === 0 ? text : nest(JSON.stringify({ v: text, n: 1 }), levels - 1);
}

/** The reverse of `nest`. Throws if any level is no longer JSON. */
export function unnest(text: string, levels: number): string {
  return levels === 0 ? text : unnest(JSON.parse(text).v, levels - 1);
}

export function asText(planted: string | object): string {
  return typeof planted === "string" ? planted : JSON.stringify(planted);
}
