import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { FLEET_CONTRACTS, generateFleet } from "../../src/demo/gallery/fleet.js";
import { analyze, generateReport, ingest } from "../../src/index.js";
import { ANALYZERS } from "../../src/stages/analyze/registry.js";
import { inputFile, Project, stable } from "../support/project.js";
import { prose, run } from "../support/run.js";

const shuffled = (items, seed) =>
  fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];

test("chunk size, worker count, row order, file split and ingesting in stages never change the report", async () => {
  const config = { analyzers: { spec_violations: { contracts: FLEET_CONTRACTS } } };
  const rows = [...generateFleet({ runs: 1 }).rows];
  const expected = stable(await new Project(config).profile(rows));
  const layout = fc.record({
    chunkBytes: fc.integer({ min: 3000, max: 500_000 }),
    workers: fc.integer({ min: 1, max: 3 }),
    files: fc.integer({ min: 2, max: 6 }),
    order: fc.nat(),
    staged: fc.boolean(),
  });
  const property = fc.asyncProperty(layout, async ({ files, order, staged, ...options }) => {
    const mixed = shuffled(rows, order);
    const paths = Array.from({ length: files }, (_, file) =>
      inputFile(mixed.filter((_row, index) => index % files === file)),
    );
    const project = new Project(config);
    if (staged) await project.analyze(paths.slice(1), options);
    expect(stable(await project.profile(paths, options))).toEqual(expected);
  });
  await fc.assert(property, { seed: 3, numRuns: 4, endOnFailure: true });
});

describe("on random traces", () => {
  const step = fc.record({
    type: fc.constantFrom("GENERATION", "GENERATION", "TOOL", "TOOL", "TOOL", "AGENT", "SPAN"),
    name: fc.constantFrom("get_a", "get_a", "get_b", "update_c"),
    parent: fc.oneof(fc.constant(0), fc.nat(12)),
    cost: fc.option(fc.double({ min: 0, max: 5, noNaN: true }), { nil: undefined }),
    fails: fc.boolean(),
    turns: fc.nat(3),
    asks: fc.nat(3),
    read: fc.option(fc.constantFrom(0, 0, 1500)),
    isCut: fc.boolean(),
  });
  const traces = fc.sample(fc.array(step, { minLength: 4, maxLength: 25 }), { seed: 7, numRuns: 250 });
  const rows = traces.flatMap((steps, index) =>
    run({ id: `random-${index}`, at: index * 30 }, (r) => {
      for (const { type, name, cost, fails, turns, asks, read, isCut, parent: up } of steps) {
        const parent = `s${up}`;
        const results = Array.from({ length: turns }, (_, turn) => ({
          role: "tool",
          name,
          content: prose(`result ${turn}`, 3000),
        }));
        const input = {
          messages: [{ role: "system", content: prose("rules", 1500) }, ...results],
          tools: [{ name: "never_called" }],
        };
        const usage = { input: 1503 + 3000 * turns - (read ?? 0), input_cache_read: read, output: 17 };
        const calls = asks > 0 ? Array.from({ length: asks }, () => ["get_a", {}]) : undefined;
        if (type !== "GENERATION")
          r.span({ type, name, parent, cost, input: {}, output: "ok", error: fails ? "boom" : undefined });
        else
          r.model({ parent, cost, input, usage, calls, modelParameters: { finishReason: isCut ? "length" : "stop" } });
      }
    }),
  );
  const config = {
    analyzers: {
      spec_violations: { contracts: [{ name: "get_a", required_input_fields: ["id"] }] },
      oversized_results: { min_tokens: 100, cap_tokens: 10 },
    },
  };

  const file = inputFile(rows);
  const project = new Project(config);
  let whole;
  beforeAll(async () => {
    whole = await project.profile(file);
  });

  test("claims never exceed spend, and attribution sums to it", async () => {
    expect(Object.keys(whole.summary.issues_by_kind).length).toBeGreaterThanOrEqual(9);
    const broken = await project.sql(`
      SELECT 'span', trace_id FROM claims JOIN normalized_spans USING (trace_id, span_id)
        GROUP BY trace_id, span_id, cost_usd HAVING sum(amount_usd) > coalesce(cost_usd, 0) OR min(amount_usd) <= 0
      UNION ALL SELECT 'trace', trace_id FROM issues JOIN normalized_traces USING (trace_id)
        GROUP BY trace_id, cost_usd HAVING sum(claimed_cost_usd + potential_savings_usd) > coalesce(cost_usd, 0)
      UNION ALL SELECT 'issue', trace_id FROM issues WHERE claimed_cost_usd > wasted_cost_usd OR potential_savings_usd < 0
      UNION ALL SELECT 'attribution', trace_id FROM normalized_traces t LEFT JOIN context_costs c USING (trace_id)
        GROUP BY trace_id, t.cost_usd, total_tokens
        HAVING coalesce(sum(c.cost_usd), 0) <> coalesce(t.cost_usd, 0) OR coalesce(sum(tokens), 0) <> total_tokens OR min(c.cost_usd) < 0`);
    expect(broken).toEqual([]);
  });

  test.each([1, 2])("the order in which analyzers run changes nothing (order %i)", async (seed) => {
    const { report } = await new Project(config).use(async (workspace) => {
      await ingest(workspace, [file]);
      for (const { key } of shuffled([...ANALYZERS], seed)) await analyze(workspace, { [key]: {} });
      return generateReport(workspace);
    });
    expect(stable(report)).toEqual(stable(whole));
  });
});
