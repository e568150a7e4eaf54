import type { Cost, Usage } from "../../../model/span.js";
import { fieldsOf, readText } from "../../../payload/fields.js";
import { readCostMap, readCounts } from "../../../payload/usage.js";
import { type Attributes, first } from "./attributes.js";

const names = (genAi: string, openInference: string, vercel: string): string[] => [
  ...genAi.split(" ").map((name) => `gen_ai.usage.${name}`),
  `llm.token_count.${openInference}`,
  ...vercel.split(" ").map((name) => `ai.usage.${name}`),
];

const INPUT = names("input_tokens prompt_tokens", "prompt", "inputTokens promptTokens tokens");
const OUTPUT = names("output_tokens completion_tokens", "completion", "outputTokens completionTokens");
const CACHE_READ = names(
  "cache_read.input_tokens cache_read_input_tokens",
  "prompt_details.cache_read",
  "inputTokenDetails.cacheReadTokens cachedInputTokens",
);
const CACHE_WRITE = names(
  "cache_creation.input_tokens cache_write.input_tokens cache_creation_input_tokens cache_write_input_tokens",
  "prompt_details.cache_write",
  "inputTokenDetails.cacheWriteTokens",
);
const REASONING = [
  ...names(
    "reasoning.output_tokens reasoning_tokens",
    "completion_details.reasoning",
    "outputTokenDetails.reasoningTokens reasoningTokens",
  ),
  "llm.usage.reasoning_tokens",
];
const TOTAL = [...names("total_tokens", "total", "totalTokens"), "llm.usage.total_tokens"];
const FIELD = "a usage attribute";

export function readSpanUsage(attributes: Attributes): Usage | null {
  const [input, output, total] = [first(attributes, INPUT), first(attributes, OUTPUT), first(attributes, TOTAL)];
  if ((input ?? output ?? total) === undefined) return null;
  const counts = {
    input,
    output,
    total,
    cacheRead: first(attributes, CACHE_READ),
    cacheWrite: first(attributes, CACHE_WRITE),
    reasoning: first(attributes, REASONING),
  };
  if (!readText(attributes.get("ai.model.provider"))?.includes("anthropic")) return readCounts(counts, FIELD);

  // Before version 6, the Vercel SDK passes on Anthropic's uncached count, and keeps cache use in provider metadata.
  const metadata = fieldsOf(fieldsOf(attributes.get("ai.response.providerMetadata")).anthropic);
  const raw = fieldsOf(metadata.usage);
  counts.cacheRead ??= metadata.cacheReadInputTokens ?? raw.cache_read_input_tokens;
  counts.cacheWrite ??= metadata.cacheCreationInputTokens ?? raw.cache_creation_input_tokens;
  const version = /\bai\/(\d+)/.exec(readText(attributes.get("ai.request.headers.user-agent")) ?? "")?.[1];
  const isInclusive =
    raw.input_tokens === undefined
      ? Number(version) >= 6 || attributes.has("ai.usage.inputTokenDetails.cacheReadTokens")
      : Number(raw.input_tokens) !== Number(input);
  return readCounts(counts, FIELD, !isInclusive);
}

const TOTAL_COST = ["gen_ai.usage.cost", "llm.cost.total"];
const INPUT_COST = ["gen_ai.usage.input_cost", "llm.cost.prompt"];
const OUTPUT_COST = ["gen_ai.usage.output_cost", "llm.cost.completion"];

export function readSpanCost(attributes: Attributes): Cost | null {
  // Our own export states each span's cost; Agent Replay's has only the run's.
  const ofRun = attributes.has("agentprof.span.kind")
    ? undefined
    : attributes.get("agent_replay.cost_usd") || undefined;
  const total = first(attributes, TOTAL_COST) ?? ofRun;
  const [input, output] = [first(attributes, INPUT_COST), first(attributes, OUTPUT_COST)];
  return (total ?? input ?? output) === undefined ? null : readCostMap({ total, input, output }, "a cost attribute");
}
