import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { FLEET_CONTRACTS, generateFleet } from "../../src/demo/gallery/fleet.js";
import { money, sumMoney, toDollars } from "../../src/model/money.js";
import { DIMENSIONS } from "../../src/stages/query/dimensions.js";
import { Project } from "../support/project.js";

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
    const project = new Project({ analyzers: { spec_violations: { contracts: FLEET_CONTRACTS } } });
    await project.profile([...fleet.rows]);
    await expectPlantsAndNothingElse(project, fleet);
  },
);

describe("the gallery", () => {
  const project = new Project();
  let report = null;
  beforeAll(() => {
    report = project.json(["demo", "--gallery"]);
    project.root = join(project.root, "agentprof-demo/gallery");
  });
  const json = (...args) => project.json(args, { env: { AGENTPROF_HASH_SALT: "" } });
  const sum = (rows, key) => Number(sumMoney(rows.map((row) => money(row[key]))) / 1000n) / 1e9;

  test("shows its plants and nothing else", () => expectPlantsAndNothingElse(project, generateFleet()));

  test.each(DIMENSIONS.filter((by) => !["tool", "model", "prompt"].includes(by)))(
    "top --by %s sums to the spend",
    (by) => {
      const { rows, total_cost_usd } = json("top", "--by", by, "--limit", "5000");
      expect(total_cost_usd).toBe(report.summary.total_cost_usd);
      expect(sum(rows, "spend_usd")).toBeCloseTo(Number(total_cost_usd), 5);
      if (by !== "context") expect(sum(rows, "waste_usd")).toBeCloseTo(Number(report.summary.total_wasted_cost_usd), 5);
    },
  );

  test.each(["tool", "model", "prompt"])("top --by %s ranks by spend, with latency", (by) => {
    const { rows } = json("top", "--by", by);
    expect(rows.map(({ spend_usd }) => Number(spend_usd))).toEqual(
      rows.map(({ spend_usd }) => Number(spend_usd)).sort((a, b) => b - a),
    );
    expect(rows[0].p95_ms).toBeGreaterThanOrEqual(rows[0].p50_ms);
  });

  test("filters divide the runs, and apply to reports too", () => {
    const day = json("top", "--by", "day").rows[3].key;
    const halves = ["--until", "--since"].map((option) => json("report", "generate", option, day).summary);
    expect(halves[0].trace_count + halves[1].trace_count).toBe(report.summary.trace_count);
    expect(sum(halves, "total_cost_usd")).toBeCloseTo(Number(report.summary.total_cost_usd), 7);

    const [agent] = json("top").rows;
    const { summary } = json("report", "generate", "--agent", agent.key);
    expect([summary.total_cost_usd, summary.total_wasted_cost_usd]).toEqual([agent.spend_usd, agent.waste_usd]);
    const [release] = json("top", "--by", "release").rows;
    expect(json("top", "--release", release.key).total_cost_usd).toBe(release.spend_usd);
    expect(json("top", "--environment", "nowhere").rows).toEqual([]);
  });

  test("explain gives the case in its own words, with the arithmetic and the claims", () => {
    const fix = report.fixes.find(({ agent, basis }) => agent === "docs_bot" && basis === "modelled");
    const { issues } = json("explain", fix.fix_id);
    expect(fix.cause).toMatch(
      /^Line 2 of the system prompt of `answer_from_docs` changes on every call, so the [\d,]+ tokens after it/,
    );
    expect(sum(issues[0].claims, "claimed_cost_usd")).toBeCloseTo(Number(issues[0].claimed_cost_usd), 8);
    expect(json("explain", issues[0].issue_id)).toMatchObject({ target: "issue", fix: { fix_id: fix.fix_id } });
    expect(project.run(["explain", String(fix.rank)]).stdout).toContain("as cache reads");
    expect(project.run(["explain", "fix-nothing"]).status).toBe(2);
  });

  test("what-if reprices, changes nothing, and says that it cannot judge quality", () => {
    const before = json("store", "stats").tables;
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
    const planted = (kind) =>
      generateFleet().plants.reduce((total, plant) => total + (plant.kind === kind ? plant.usd : 0), 0);
    expect(model).toBeCloseTo(0, 6);
    expect(cache).toBeCloseTo(planted("cache_miss"), 2);
    expect(cap).toBeGreaterThanOrEqual(planted("oversized_result") * 0.99);
    expect(Number(json("what-if", "--model", "gpt-5-mini").scenarios[0].saving_usd)).toBeGreaterThan(10);
    expect(caveat).toContain("cannot judge quality");
    expect(json("store", "stats").tables).toEqual(before);
  });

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
