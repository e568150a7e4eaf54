import { expect, test } from "vitest";
import { money } from "../../src/model/money.js";
import { readCostMap, readUsage } from "../../src/payload/usage.js";

test.each([
  [
    "exclusive buckets",
    { input: 5, input_cached_tokens: 100, output: 7, output_reasoning_tokens: 3, total: 115 },
    [5, 100, 0, 7, 3, null],
  ],
  ["counts as strings", { input: "1307", output: "117", total: "1424" }, [1307, null, 0, 117, 0, null]],
  [
    "cache inside input",
    { input: 1000, input_cache_read: 900, output: 50, total: 1050 },
    [100, 900, 0, 50, 0, "overlap"],
  ],
  [
    "both inside",
    { input: 1000, cache_read_input_tokens: 900, output: 50, reasoning_tokens: 20, total: 1050 },
    [100, 900, 0, 30, 20, "overlap"],
  ],
  [
    "older OTel details",
    { input: 100, output: 50, "completion_details.reasoning": 20, "prompt_details.cache_read": 60, total: 150 },
    [40, 60, 0, 30, 20, null],
  ],
  [
    "cache writes that add up",
    { input: 1, input_cache_creation_5m: 10, input_cache_creation_1h: 20, output: 1 },
    [1, 0, 30, 1, 0, null],
  ],
  [
    "Gemini, with camelCase twins",
    {
      prompt_token_count: 100,
      promptTokenCount: 100,
      cached_content_token_count: 40,
      candidates_token_count: 5,
      thoughts_token_count: 9,
    },
    [60, 40, 0, 5, 9, null],
  ],
  [
    "service tiers and searches",
    { input: 10, input_priority: 10, output: 2, web_search_queries: 3 },
    [10, null, 0, 2, 0, null],
  ],
])("usage: %s", (_, map, expected) => {
  const { input, cacheRead, cacheWrite, output, reasoning, note } = readUsage(map, "usage");
  expect([input, cacheRead, cacheWrite, output, reasoning, note]).toEqual(expected);
});

test("cost is the total, else the sum of the keys, and an empty map is unknown", () => {
  const totals = [{ input: 1, output: 2, total: 3 }, { estimated_cost_usd: 0.25 }, {}].map(
    (map) => readCostMap(map, "cost")?.total,
  );
  expect(totals).toEqual([money(3), money(0.25), undefined]);
});
