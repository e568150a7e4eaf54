import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatUsd } from "../../../src/model/format.js";
import { allocate, formatMoney, money, parseMoney, sumMoney } from "../../../src/model/money.js";
import { readTime } from "../../../src/stages/decode/time.js";
import { readCostMap, readUsage } from "../../../src/stages/decode/usage.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

describe("money", () => {
  test.each([
    [7.5e-7, "0.000000750000"],
    ["7.5E-7", "0.000000750000"],
    [0.000234449999, "0.000234449999"],
    [0.00010635000000000001, "0.000106350000"],
    [12345.678, "12345.678000000000"],
    [".5", "0.500000000000"],
  ])("%s is exact", (usd, text) => expect(formatMoney(money(usd), 12)).toBe(text));

  test.each(["", ".", "1,5", "NaN", "0x10"])("%j is not an amount", (text) => expect(parseMoney(text)).toBeNull());

  test("an amount survives being written as text or as a number", () => {
    const property = fc.property(fc.bigInt({ min: 0n, max: 10n ** 15n - 1n }), (amount) => {
      const text = formatMoney(amount, 12);
      expect([money(text), money(Number(text))]).toEqual([amount, amount]);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("shares are never negative, and sum to the whole", () => {
    const weights = fc.array(fc.double({ min: 0, max: 1e9, noNaN: true }), { minLength: 1, maxLength: 20 });
    const property = fc.property(fc.bigInt({ min: 0n, max: 10n ** 17n }), weights, (amount, list) => {
      const shares = allocate(amount, list);
      expect(sumMoney(shares)).toBe(amount);
      expect(shares.every((share) => share >= 0n)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("amounts read well at any size", () => {
    expect(["0", "0.06", "0.00031155", "0.9999", "1234.567"].map(formatUsd)).toEqual([
      "$0.00",
      "$0.06",
      "$0.000312",
      "$1.00",
      "$1,234.57",
    ]);
  });
});

test.each([
  "2026-03-14T09:26:50.000Z",
  "2026-03-14 09:26:50.000000",
  '"2026-03-14T09:26:50.000Z"',
  "2026-03-14T14:56:50+05:30",
  "2026-03-14 04:26:50-0500",
  "2026/03/14 09:26:50",
  "14/03/2026 09:26:50",
  "3/14/26 9:26:50 AM",
  "14.03.2026 09:26:50,000",
  "Mar 14, 2026, 9:26:50 am",
  "Sat, 14 Mar 2026 09:26:50 GMT",
  1773480410,
  1773480410000,
  "46095.393634259259",
])("the time %s is read as UTC", (value) =>
  expect(readTime(value, "time")).toBe(Date.UTC(2026, 2, 14, 9, 26, 50) * 1000),
);

test.each(["2026-02-30T00:00:00.000Z", "2026-03-14T25:00:00Z", "03/04/2026 09:00:00", "soon", 12])(
  "the time %s is refused",
  (value) => {
    expect(() => readTime(value, "startTime")).toThrow(/^startTime /);
  },
);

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

async function spendOf(traces, config = undefined) {
  const project = new Project(config);
  const report = await project.profile(Object.entries(traces).flatMap(([id, steps]) => run({ id }, steps)));
  const rows = await project.sql("SELECT trace_id, cost_usd FROM normalized_traces");
  return {
    report,
    spend: Object.fromEntries(
      rows.map(({ trace_id, cost_usd }) => [trace_id, cost_usd === null ? null : Number(formatMoney(cost_usd))]),
    ),
  };
}

test("spend is counted once", async () => {
  const carrying = (r, cost, usageDetails = { input: 200, output: 20 }) =>
    Object.assign(r.rows[0], { costDetails: { total: cost }, usageDetails });
  const { spend, report } = await spendOf({
    agentRepeatsItsChildren: (r) => [carrying(r, 3), r.model({ cost: 1 }), r.model({ cost: 2 })],
    modelWrapsModel: (r) => r.model({ cost: 1, parent: r.model({ cost: 5 }) }),
    modelUnderItsTool: (r) => r.model({ cost: 1, parent: r.tool("ask", {}, { parent: r.model({ cost: 5 }) }) }),
    toolFeeUnderAgent: (r) => [carrying(r, 4), r.tool("search", {}, { cost: 0.5 })],
    feeAboveModel: (r) => r.model({ cost: 1, parent: r.tool("ask", {}, { cost: 0.5 }) }),
    agentSumsFees: (r) => [carrying(r, 0.5, {}), r.tool("search", {}, { cost: 0.5 })],
    agentAloneHasCost: (r) => [carrying(r, 6), r.model(), r.model({ model: "unknown" })],
    embeddingUnderAgent: (r) => [
      carrying(r, 2),
      r.span({ type: "EMBEDDING", name: "embed", usageDetails: { input: 9 }, cost: 0.25 }),
    ],
  });
  expect(spend).toEqual({
    agentRepeatsItsChildren: 3,
    modelWrapsModel: 1,
    modelUnderItsTool: 6,
    toolFeeUnderAgent: 4.5,
    feeAboveModel: 1.5,
    agentSumsFees: 0.5,
    agentAloneHasCost: 6,
    embeddingUnderAgent: 2.25,
  });
  expect(report.audit).toMatchObject({ left_out: { cost_usd: "8.500000000" }, source_total_cost_usd: "33.250000000" });
  expect(report.summary.total_cost_usd).toBe("24.750000000");
});

describe("prices", () => {
  const million = 1_000_000;
  const call =
    (model, usage, fields = {}) =>
    (r) =>
      r.model({ model, usage, ...fields });

  test("calls with no cost are priced by model, bucket and tier, or listed as unpriced", async () => {
    const { spend, report } = await spendOf({
      buckets: call("gpt-4.1", {
        input: million,
        input_cached_tokens: million,
        output: million,
        output_reasoning_tokens: million,
      }),
      writes: call("claude-sonnet-4-5", {
        input: 10_000,
        input_cache_creation_5m: 10_000,
        input_cache_creation_1h: 10_000,
      }),
      longContext: call("claude-sonnet-4-5", { input: 150_000, input_cache_read: 100_000, output: 1000 }),
      prefixed: call("openai/gpt-4o", { input: million }),
      reported: call("gpt-4.1", { input: million }, { cost: 0.5 }),
      unknown: call("in-house", { input: 70, output: 7 }),
    });
    expect(spend).toEqual({
      buckets: 18.5,
      writes: 0.1275,
      longContext: 0.9825,
      prefixed: 2.5,
      reported: 0.5,
      unknown: null,
    });
    expect(report.summary.estimated_cost_usd).toBe("22.110000000");
    expect(report.audit.unpriced_models).toEqual([{ model: "in-house", call_count: 1, tokens: 77 }]);
  });

  test("the price is the one in force on the day", async () => {
    const on = (day) => call("o3", { input: million }, { startTime: `${day}T00:00:00Z`, endTime: null });
    expect((await spendOf({ before: on("2025-05-01"), after: on("2025-07-01") })).spend).toEqual({
      before: 10,
      after: 2,
    });
  });

  test("the config overrides the table, and can switch it off", async () => {
    const models = [{ model: "GPT-4.1", input_per_1m_usd: 1, output_per_1m_usd: 3, cache_read_per_1m_usd: 0.1 }];
    const traces = {
      own: call("gpt-4.1-2025-04-14", { input: million, input_cache_read: million, output: million }),
      table: call("gpt-4o", { input: million }),
    };
    expect((await spendOf(traces, { pricing: { models, use_default_table: false } })).spend).toEqual({
      own: 4.1,
      table: null,
    });
    expect((await spendOf(traces, { pricing: { models, enabled: false } })).spend).toEqual({ own: null, table: null });
  });
});

test("the audit finds missing parents and payloads, and gaps between export windows", async () => {
  const manifest = (from, to) => ({
    projectId: "p",
    files: [],
    window: { minTimestamp: `2026-03-14T${from}:00:00Z`, maxTimestamp: `2026-03-14T${to}:00:00Z` },
  });
  const rows = run({ id: "t" }, (r) => {
    r.model({ input: null, parent: "absent" });
    r.span({ id: "t-t", name: "stand-in", endTime: null, parent: null });
  });
  const { audit, summary } = await new Project().profile([
    ...rows,
    manifest("01", "02"),
    manifest("02", "03"),
    manifest("05", "06"),
  ]);
  expect(summary.span_count).toBe(2);
  expect(audit).toMatchObject({
    missing_parents: 1,
    missing_payloads: 1,
    window_gaps: [{ from: "2026-03-14T03:00:00.000Z", to: "2026-03-14T05:00:00.000Z" }],
  });
});

test("of several copies the latest wins, then one that ended, and gaps are filled, in any order", async () => {
  const [root, call] = run({ id: "t" }, (r) => r.model({ cost: 1 }));
  const copies = [
    { ...call, updatedAt: "2026-11-02T10:00:00Z", costDetails: { total: 9 }, promptName: "only here" },
    { ...call, updatedAt: "2026-11-02T11:00:00Z", costDetails: { total: 2 }, endTime: null },
    { ...call, updatedAt: "2026-11-02T11:00:00Z", input: null },
  ];
  for (const rows of [copies, copies.toReversed()]) {
    const project = new Project();
    await project.profile([root, ...rows]);
    const spans = await project.sql(
      "SELECT cost_usd, prompt_name, has_input, copies FROM normalized_spans WHERE kind = 'model'",
    );
    expect(spans).toEqual([{ cost_usd: money(1), prompt_name: "only here", has_input: true, copies: 3 }]);
  }
});
