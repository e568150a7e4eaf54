import { isObject } from "../model/json.js";

const LIMIT_KEYS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens", "maxOutputTokens"];

/** The output limit among a request's parameters, in any provider's spelling. */
export function outputLimit(parameters: unknown): number | undefined {
  if (!isObject(parameters)) return undefined;
  for (const key of LIMIT_KEYS) {
    const limit = Number(parameters[key]);
    if (limit > 0) return limit;
  }
  return undefined;
}
