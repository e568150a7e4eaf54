import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { reportJsonSchema } from "../../scripts/report-schema.js";
import { FLEET_CONTRACTS, generateFleet } from "../../src/demo/gallery/fleet.js";
import { explain, generateReport, storeStats, top } from "../../src/index.js";
import { money, sumMoney, toDollars } from "../../src/model/money.js";
import { report as reportSchema } from "../../src/model/report/schema/report.js";
import { DIMENSIONS } from "../../src/queries/dimensions.js";
import { AgentProject } from "../support/agents.js";
import { Project, REPO } from "../support/project.js";
import { expectTotalsToAgree } from "../support/reports.js";

async function expectPlantsAndNothingElse(project, { plants, lookAlikes }) {
  const issues = await project.sql(`
    SELECT kind, agent, trace_id, detail->>'cause' AS cause, wasted_cost_usd AS waste, potential_savings_usd AS potential FROM issues`);
  const belongs = (issue, plant) =>
    issue.kind === plant.kind &&
    issue.agent === plant.agent &&
    (plant.cause ?? issue.cause) === issue.cause &&
    plant.traceIds.includes(issue.trace_id);
  for (const plant of plants) {
    const found = toDollars(
      sumMoney(issues.filter((issue) => belongs(issue, plant)).map((issue) => issue[plant.measure])),
    );
    expect(Math.abs(found / plant.usd - 1), `${plant.kind} ${plant.cause} ${plant.agent}`).toBeLessThan(0.05);
  }
  for (const { kind, why, traceIds } of lookAlikes) {
    expect(
      issues.filter((issue) => issue.kind === kind && traceIds.includes(issue.trace_id)),
      why,
    ).toEqual([]);
  }
  const planted = new Set(plants.map(({ kind }) => kind));
  expect(issues.filter((issue) => planted.has(issue.kind) && !plants.some((plant) => belongs(issue, plant)))).toEqual(
    [],
  );
}

test.each([11, 12])(
  "in the fleet of seed %i every plant is found within 5%, and no look-alike is flagged",
  async (seed) => {
    const fleet = generateFleet({ seed, runs: 300 });
    const own = new Project({ analyzers: { spec_violations: { contracts: FLEET_CONTRACTS } } });
    await own.analyze([...fleet.rows]);
    await expectPlantsAndNothingElse(own, fleet);
  },
);

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

// The gallery is profiled once, by the CLI. Its store has a hash key of its own.
const project = new AgentProject();
let report;
let files;
beforeAll(() => {
  files = project.json(["demo", "--gallery"]).files;
  report = readJson(files.json);
  project.root = join(project.root, "agentprof-demo/gallery");
});

describe("the gallery's report", () => {
  test("has the same totals in every chart, with a filter too", async () => {
    expectTotalsToAgree(report);
    const { agent } = report.fixes[0];
    const { report: filtered } = await project.call(generateReport, { agent });
    expect(Number(filtered.flame.cost_usd)).toBeLessThan(Number(report.flame.cost_usd));
    expectTotalsToAgree(filtered);
  });

  test("has an example with a marked span for every fix", () => {
    const { fixes, examples } = report;
    const proven = examples.filter(({ spans }) => spans.some(({ marked }) => marked));
    expect(new Set(proven.map(({ fix_id }) => fix_id))).toEqual(new Set(fixes.map(({ fix_id }) => fix_id)));
  });

  test("follows the published schema, which describes every key", () => {
    const published = readJson(join(REPO, "docs/report.schema.json"));
    expect(published, "Run `node dist/scripts/report-docs.js`").toEqual(reportJsonSchema());
    const validator = z.fromJSONSchema(published);
    const written = readJson(files.json);
    expect(validator.safeParse(written).error).toBeUndefined();
    expect(validator.safeParse(readJson(join(REPO, "docs/demo-report/gallery.json"))).error).toBeUndefined();
    expect(validator.safeParse({ ...written, flame: { ...written.flame, cost_usd: 1 } }).success).toBe(false);
    expect(reportSchema.parse(written)).toEqual(written);
  });
});

describe("the gallery", () => {
  const fleet = generateFleet();
  const json = (...args) => project.json(args);
  const sum = (rows, key) => Number(sumMoney(rows.map((row) => money(row[key]))) / 1000n) / 1e9;

  test("shows its plants and nothing else", () => expectPlantsAndNothingElse(project, fleet));

  test.each(DIMENSIONS.filter((by) => !["tool", "model", "prompt"].includes(by)))(
    "top --by %s sums to the spend",
    async (by) => {
      const { rows, total_cost_usd } = await project.call(top, { by, limit: 5000 });
      expect(total_cost_usd).toBe(report.summary.total_cost_usd);
      expect(sum(rows, "spend_usd")).toBeCloseTo(Number(total_cost_usd), 5);
      if (by !== "context") expect(sum(rows, "waste_usd")).toBeCloseTo(Number(report.summary.total_wasted_cost_usd), 5);
    },
  );

  test.each(["tool", "model", "prompt"])("top --by %s ranks by spend, with latency", async (by) => {
    const { rows } = await project.call(top, { by });
    expect(rows.map(({ spend_usd }) => Number(spend_usd))).toEqual(
      rows.map(({ spend_usd }) => Number(spend_usd)).sort((a, b) => b - a),
    );
    expect(rows[0].p95_ms).toBeGreaterThanOrEqual(rows[0].p50_ms);
  });

  test("filters divide the runs, and apply to reports too", async () => {
    const day = (await project.call(top, { by: "day" })).rows[3].key;
    const halves = ["--until", "--since"].map((option) => json("report", "generate", option, day).summary);
    expect(halves[0].trace_count + halves[1].trace_count).toBe(report.summary.trace_count);
    expect(sum(halves, "total_cost_usd")).toBeCloseTo(Number(report.summary.total_cost_usd), 7);

    const [agent] = (await project.call(top, {})).rows;
    const { summary } = json("report", "generate", "--agent", agent.key);
    expect([summary.total_cost_usd, summary.total_wasted_cost_usd]).toEqual([agent.spend_usd, agent.waste_usd]);
    const [release] = (await project.call(top, { by: "release" })).rows;
    expect(json("top", "--release", release.key).total_cost_usd).toBe(release.spend_usd);
    expect(json("top", "--environment", "nowhere").rows).toEqual([]);
  });

  test("explain gives the case in its own words, with the arithmetic and the claims", async () => {
    const fix = report.fixes.find(({ agent, basis }) => agent === "docs_bot" && basis === "modelled");
    const { issues } = json("explain", fix.fix_id);
    expect(fix.cause).toMatch(
      /^Line 2 of the system prompt of `answer_from_docs` changes on every call, so the [\d,]+ tokens after it/,
    );
    expect(sum(issues[0].claims, "claimed_cost_usd")).toBeCloseTo(Number(issues[0].claimed_cost_usd), 8);
    expect(await project.call(explain, issues[0].issue_id)).toMatchObject({
      target: "issue",
      fix: { fix_id: fix.fix_id },
    });
    expect(project.run(["explain", String(fix.rank)]).stdout).toContain("as cache reads");
    expect(project.run(["explain", "fix-nothing"]).status).toBe(2);
  });

  test("what-if reprices, changes nothing, and says that it cannot judge quality", async () => {
    const before = (await project.call(storeStats)).tables;
    const { scenarios, caveat } = json(
      "what-if",
      "--model",
      "gpt-4.1",
      "--from",
      "gpt-4.1",
      "--cache",
      "--cap-tool-results",
      "2000",
    );
    const [model, cache, cap] = scenarios.map(({ saving_usd }) => Number(saving_usd));
    const planted = (kind) => fleet.plants.reduce((total, plant) => total + (plant.kind === kind ? plant.usd : 0), 0);
    expect(model).toBeCloseTo(0, 6);
    expect(cache).toBeCloseTo(planted("cache_miss"), 2);
    expect(cap).toBeGreaterThanOrEqual(planted("oversized_result") * 0.99);
    expect(Number(json("what-if", "--model", "gpt-5-mini").scenarios[0].saving_usd)).toBeGreaterThan(10);
    expect(caveat).toContain("cannot judge quality");
    expect((await project.call(storeStats)).tables).toEqual(before);
  });

  // Last, as it changes the config.
  test("an analyzer can be switched off, and a fix ignored", () => {
    const ignored = report.fixes.find(({ kind }) => kind === "duplicate_call");
    project.configure({ analyzers: { ignore_fixes: [ignored.fix_id], cache_misses: { enabled: false } } });
    const { fixes, summary } = json("report", "generate");
    expect(summary.issues_by_kind.cache_miss).toBeUndefined();
    expect(fixes.filter(({ kind }) => kind === "duplicate_call").map(({ fix_id }) => fix_id)).toEqual([
      expect.not.stringMatching(ignored.fix_id),
    ]);
  });
});
