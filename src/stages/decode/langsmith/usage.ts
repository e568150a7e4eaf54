import type { JsonObject } from "../../../model/json.js";
import type { Cost, Usage } from "../../../model/span.js";
import { fieldsOf, optionalMap, readNumber } from "../../../payload/fields.js";
import { readCostMap, readCounts, readProviderUsage } from "../../../payload/usage.js";

export interface Spend {
  usage: Usage | null;
  cost: Cost | null;
}

export const NO_SPEND: Spend = { usage: null, cost: null };

/** What the run itself reported. Payloads repeat earlier calls' usage deeper down, so only these places are read. */
export function ownSpend(outputs: JsonObject, metadata: JsonObject, reply: JsonObject, isCall: boolean): Spend {
  const stated = optionalMap(outputs.usage_metadata ?? metadata.usage_metadata ?? reply.usage_metadata);
  if (!stated) {
    const older = fieldsOf(outputs.llm_output);
    const map = isCall ? optionalMap(older.token_usage ?? older.usage ?? outputs.usage) : null;
    return { usage: map && readProviderUsage(map, "token_usage"), cost: null };
  }
  const counts = { input: stated.input_tokens, output: stated.output_tokens, total: stated.total_tokens };
  return {
    usage: readCounts(
      { ...counts, ...details(stated.input_token_details, stated.output_token_details) },
      "usage_metadata",
    ),
    cost: readCostMap(
      { total: stated.total_cost, input: stated.input_cost, output: stated.output_cost },
      "usage_metadata",
    ),
  };
}

/** The server's figures, to which it has added those of every descendant. */
export function rolledUpSpend(run: JsonObject): Spend {
  const tokens = optionalMap(run.token_usage) ?? run;
  const costs = optionalMap(run.costs) ?? run;
  const counts = { input: tokens.prompt_tokens, output: tokens.completion_tokens, total: tokens.total_tokens };
  return {
    usage: readCounts(
      { ...counts, ...details(run.prompt_token_details, run.completion_token_details) },
      "a _tokens field",
    ),
    cost: readCostMap(
      { total: costs.total_cost, input: costs.prompt_cost, output: costs.completion_cost },
      "a _cost field",
    ),
  };
}

function details(inputDetails: unknown, outputDetails: unknown): JsonObject {
  const [input, output] = [inputDetails, outputDetails].map((map) => fieldsOf(fieldsOf(map).raw ?? map)) as [
    JsonObject,
    JsonObject,
  ];
  const long = readNumber(input.ephemeral_1h_input_tokens ?? input.ephemeral_1hr_input_tokens) ?? 0;
  // The counts by lifetime may replace the plain count or come with it.
  const byLifetime = long + (readNumber(input.ephemeral_5m_input_tokens) ?? 0);
  const written = input.cache_creation ?? input.cache_write;
  return {
    cacheRead: input.cache_read,
    cacheWrite: byLifetime > (readNumber(written) ?? 0) ? byLifetime : written,
    cacheWriteLong: long,
    reasoning: output.reasoning,
  };
}
