import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { reportJsonSchema } from "../../scripts/report-schema.js";
import { demo, exportSpeedscope, generateReport } from "../../src/index.js";
import { report as reportSchema } from "../../src/stages/report/schema/report.js";
import { Project, REPO, stable, tempFolder } from "../support/project.js";
import { run } from "../support/run.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const sum = (items, key) => items.reduce((total, item) => total + Number(item[key]), 0);
const framesOf = (frame) => [frame, ...frame.children.flatMap(framesOf)];

function expectTotalsToAgree({ summary, flame, trend, kinds }) {
  expect(flame).toMatchObject({
    cost_usd: summary.total_cost_usd,
    waste_usd: summary.total_wasted_cost_usd,
    tokens: summary.tokens.total,
  });
  expect(sum(flame.children, "cost_usd")).toBeCloseTo(Number(summary.total_cost_usd), 6);
  expect(sum(trend.periods, "spend_usd")).toBeCloseTo(Number(summary.total_cost_usd), 6);
  expect(sum(trend.periods, "waste_usd")).toBeCloseTo(Number(summary.total_wasted_cost_usd), 6);
  expect(sum(trend.periods, "trace_count")).toBe(summary.trace_count);
  expect(sum(kinds, "claimed_cost_usd")).toBeCloseTo(Number(summary.total_wasted_cost_usd), 6);
}

describe("the gallery's report", () => {
  let gallery;
  beforeAll(async () => {
    gallery = await demo({ root: tempFolder(), gallery: true, workers: 1 });
  });

  it("has the same totals in every chart, with a filter too", async () => {
    expectTotalsToAgree(gallery.report);
    const { agent } = gallery.report.fixes[0];
    const { report } = await new Project().use((workspace) => generateReport(workspace, { agent }), {
      root: gallery.root,
      env: {},
    });
    expect(Number(report.flame.cost_usd)).toBeLessThan(Number(gallery.report.flame.cost_usd));
    expectTotalsToAgree(report);
  });

  it("has an example with a marked span for every fix", () => {
    const { fixes, examples } = gallery.report;
    const proven = examples.filter(({ spans }) => spans.some(({ marked }) => marked));
    expect(new Set(proven.map(({ fix_id }) => fix_id))).toEqual(new Set(fixes.map(({ fix_id }) => fix_id)));
  });

  it("follows the published schema, which describes every key", () => {
    const published = readJson(join(REPO, "docs/report.schema.json"));
    expect(published, "Run `node dist/scripts/report-docs.js`").toEqual(reportJsonSchema());
    const validator = z.fromJSONSchema(published);
    const written = readJson(gallery.files.json);
    expect(validator.safeParse(written).error).toBeUndefined();
    expect(validator.safeParse(readJson(join(REPO, "docs/demo-report/gallery.json"))).error).toBeUndefined();
    expect(validator.safeParse({ ...written, flame: { ...written.flame, cost_usd: 1 } }).success).toBe(false);
    expect(reportSchema.parse(written)).toEqual(written);
  });
});

describe("the report model", () => {
  it("counts time once where spans nest", async () => {
    const rows = run({ traceName: "job" }, (agent) => {
      const parent = agent.span({ type: "TOOL", name: "delegate", seconds: 5 });
      agent.model({ parent, at: 1, seconds: 3 });
    });
    const { flame } = await new Project().profile(rows);
    const times = Object.fromEntries(framesOf(flame).map(({ name, time_ms }) => [name, time_ms]));
    expect(times).toMatchObject({ job: 5000, agent: 5000, delegate: 2000, plan: 3000 });
  });

  it("folds the tail of the flame graph and tables, the same way in any row order", async () => {
    const rows = Array.from({ length: 400 }, (_, index) =>
      run(
        { traceName: `job ${index}`, at: index * 86_400, root: { type: "AGENT", name: `agent${index}` } },
        (agent) => {
          for (const call of ["a", "b", "c"]) agent.model({ name: `${call}${index}`, cost: index === 399 ? 5 : 0.01 });
        },
      ),
    ).flat();
    const report = await new Project().profile(rows);
    const names = report.flame.children.map(({ name }) => name);
    expect([names.length, names[0], names.at(-1)]).toEqual([41, "job 399", "(other)"]);
    expect(framesOf(report.flame).length).toBeLessThan(3000);
    expect(report.tables.agent.omitted).toBe(380);
    expect(report.trend.periods.length).toBeLessThanOrEqual(62);
    expectTotalsToAgree(report);
    expect(stable(await new Project().profile(rows.toReversed(), { workers: 2 }))).toEqual(stable(report));
  });

  it("shows a long run around its offending spans, under their parent", async () => {
    const rows = run({}, (agent) => {
      const parent = agent.span({ name: "phase", seconds: 0 });
      for (let page = 0; page < 2000; page++) {
        agent.tool("read_page", { page }, { output: `page ${page}` });
        if (page === 1200)
          for (const _ of [1, 2]) agent.tool("get_order", { id: 7 }, { error: "no such order", parent });
      }
    });
    const { examples } = await new Project().profile(rows);
    const { spans, span_count, evidence } = examples.find(({ issue_id }) => issue_id.startsWith("retry_loop"));
    expect([spans.length, span_count]).toEqual([30, 2004]);
    expect(spans.slice(0, 4).map(({ name, depth, marked }) => [name, depth, marked])).toEqual([
      ["agent", 0, false],
      ["phase", 1, false],
      ["get_order", 2, true],
      ["get_order", 2, true],
    ]);
    expect(spans.slice(2).filter(({ start_ms }) => Math.abs(start_ms - 1_201_000) > 20_000)).toEqual([]);
    expect(evidence[0].input_preview).toBe('{"id":7}');
  });
});

describe("the speedscope export", () => {
  const project = new Project();
  const exported = (options = {}) => project.use((workspace) => exportSpeedscope(workspace, options));
  beforeAll(() =>
    project.profile([
      ...run({ id: "one", traceName: "refund" }, (agent) => {
        for (const _ of [1, 2]) agent.tool("lookup", { id: 7 }, { error: "no", cost: 0.25 });
      }),
      ...run({ id: "two", traceName: "chat", environment: "staging" }, (agent) => agent.model({ cost: 2 })),
    ]),
  );

  it("weighs stacks by cost, waste, tokens and time", async () => {
    const { profiles, shared, $schema } = await exported();
    expect($schema).toBe("https://www.speedscope.app/file-format-schema.json");
    expect(profiles.map(({ endValue }) => endValue)).toEqual([2_500_000, 250_000, 110, 3_000_000]);
    for (const { samples, weights } of profiles) expect(samples.length).toBe(weights.length);
    expect(profiles[1].samples.map((stack) => stack.map((frame) => shared.frames[frame].name))).toEqual([
      ["refund", "agent", "lookup"],
    ]);
  });

  it("takes one trace or a filter, and names a trace that it cannot find", async () => {
    expect((await exported({ traceId: "one" })).profiles[0].endValue).toBe(500_000);
    expect((await exported({ environment: "staging" })).profiles[0].endValue).toBe(2_000_000);
    await expect(exported({ traceId: "three" })).rejects.toThrow("no trace three");
  });
});
