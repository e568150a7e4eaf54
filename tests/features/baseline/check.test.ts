import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { check, ingest, saveBaseline, trust } from "../../../src/index.js";
import { needs } from "../../support/needs.js";
import { inputFile, Project, REPO } from "../../support/project.js";
import { run } from "../../support/run.js";
import { traffic } from "../../support/traffic.js";

const judge = (rows, options, project = new Project()) =>
  project.use((workspace) => check(workspace, [inputFile(rows)], options));
const calls = (count, fields) => Array.from({ length: count }, () => run({}, (trace) => trace.model(fields))).flat();

describe("against a baseline", () => {
  const project = new Project();
  const flags = ["--baseline", "main", "--max-regression", "10%"];
  const options = { baseline: "main", maxRegression: 0.1 };
  const read = (name) => readFileSync(join(project.root, name), "utf8");
  beforeAll(() =>
    project.use(async (workspace) => {
      await ingest(workspace, [inputFile(traffic({ seed: 1, runs: 150 }))]);
      await saveBaseline(workspace, "main");
    }),
  );

  test("a 20% cost regression exits 1 and names its cause", () => {
    const after = inputFile(traffic({ seed: 2, runs: 150, resultScale: 2.8 }));
    const files = ["--junit", "out/junit.xml", "--markdown", "out/summary.md", "--html", "out/diff.html"];
    const { status, stdout } = project.run(["check", after, ...flags, ...files, "--json"]);
    const { budgets, diff } = JSON.parse(stdout);
    expect(status).toBe(1);
    expect(budgets[0].actual).toBeCloseTo(0.2, 1);
    expect(diff.causes.tool[0].name).toBe("search_docs");
    for (const text of [budgets[0].message, read("out/junit.xml"), read("out/summary.md"), read("out/diff.html")])
      expect(text).toContain("is support › Tool results: search_docs");
    expect(read("out/junit.xml")).toContain('tests="1" failures="1" errors="0"');
  });

  test("the same behaviour at three times the traffic exits 0, and is not stored", async () => {
    const { status, stdout } = project.run(["check", inputFile(traffic({ seed: 3, runs: 450 })), ...flags]);
    expect([status, stdout]).toEqual([0, expect.stringContaining("1 budget held over 450 runs.")]);
    expect(await project.sql("SELECT count(*) AS runs FROM counted_traces")).toEqual([{ runs: 150 }]);
  });

  test.each([
    ["too few runs", traffic({ seed: 4, runs: 4 }), /Too few runs/],
    ["another workflow", traffic({ seed: 4, runs: 12, name: "sales" }), /no workflow in common/],
    [
      "mostly another workflow",
      [...traffic({ seed: 4, runs: 12 }), ...traffic({ seed: 4, runs: 40, name: "sales" })],
      /Only \d+% of the spend/,
    ],
    [
      "a rise that one run accounts for",
      [...traffic({ seed: 4, runs: 19 }), ...traffic({ seed: 5, runs: 1, resultScale: 80 })],
      /tell that from chance/,
    ],
    [
      "a move to an unpriced model",
      traffic({ seed: 4, runs: 20 }).map((row, at) => (at % 3 ? row : { ...row, model: "ours", costDetails: {} })),
      /have no price/,
    ],
  ])("%s cannot be judged", async (_, rows, message) => {
    const { status, budgets } = await judge(rows, options, project);
    expect([status, budgets[0].message]).toEqual(["unjudged", expect.stringMatching(message)]);
  });
});

describe("budgets", () => {
  test("a limit is exact, and a flag overrides the config", async () => {
    const project = new Project({
      budgets: { max_cost_per_run: 0.1, max_tokens_per_run: 110, max_failure_rate: "0%" },
    });
    const rows = calls(3, { cost: 0.1 });
    expect((await judge(rows, {}, project)).budgets.map(({ status }) => status)).toEqual(["held", "held", "held"]);
    expect((await judge(rows, { maxCostPerRun: "$0.099999999" }, project)).status).toBe("broken");
  });

  test("waste and kinds of finding", async () => {
    const options = { maxWasteRatio: "5%", failOn: ["retry-loops,duplicate_call"], minCacheHitRate: 0.5 };
    const { status, budgets } = await judge(traffic({ seed: 1, runs: 20, loops: 0.5 }), options);
    expect(status).toBe("broken");
    expect(budgets.map((result) => [result.budget, result.status])).toEqual([
      ["max_waste_ratio", "broken"],
      ["min_cache_hit_rate", "unjudged"],
      ["fail_on retry_loop", "broken"],
      ["fail_on duplicate_call", "held"],
    ]);
  });

  test("assumed amounts count only when asked for", async () => {
    const rows = run({}, (trace) => {
      for (const name of ["writer", "critic"]) trace.model({ cost: 1, parent: trace.span({ type: "AGENT", name }) });
    });
    expect((await judge(rows, { maxWasteRatio: 0.1 })).budgets).toMatchObject([{ status: "held", actual: 0 }]);
    const asked = await judge(rows, { maxWasteRatio: 0.1, includeAssumed: true });
    expect(asked.budgets).toMatchObject([{ status: "broken", actual: 0.5 }]);
  });

  test("what was not measured never holds", async () => {
    const project = new Project({ analyzers: { retry_loops: { enabled: false } } });
    const options = { maxCostPerRun: 1, maxWasteRatio: 1, maxRegression: 1, failOn: ["retry_loop", "spec_violation"] };
    const { budgets } = await judge(calls(2, { model: "ours" }), options, project);
    expect(budgets.map(({ status }) => status)).toEqual(Array(5).fill("unjudged"));
    expect((await judge(calls(2), { failOn: ["retry_loop"], release: "none" })).status).toBe("unjudged");
  });

  test.each([
    ["broken", '[{ failure_type: "rude_reply", message: "Rude" }]'],
    ["held", "[]"],
    ["unjudged", "JSON.parse('')"],
  ])("a budget on plugins can be %s", async (status, found) => {
    const modules = [inputFile(`export default () => ${found};`, "detector.mjs")];
    const project = new Project({ analyzers: { plugins: { modules } } });
    await project.call(trust);
    expect((await judge(calls(1), { failOn: ["plugin"] }, project)).status).toBe(status);
  });

  test("the config in the manual is valid", async () => {
    const [, config] = /```yaml\n(budgets:.*?)```/s.exec(readFileSync(join(REPO, "docs/baselines.md"), "utf8"));
    const { budgets } = await new Project(config).use(async (workspace) => workspace.config);
    expect(Object.keys(parse(config).budgets).sort()).toEqual(Object.keys(budgets).sort());
    expect(budgets.max_regression).toBe(0.1);
  });
});

test.each([
  [[], /No budget is set/],
  [["--max-waste-ratio", "10"], /--max-waste-ratio: .*10%/],
  [["--fail-on", "loops"], /The kinds are .*retry_loop/],
  [["--fail-on", "retry_loop"], /no store/],
  [["missing.jsonl", "--fail-on", "retry_loop"], /no such file/],
])("check %j exits 2, and says so in JUnit", (args, message) => {
  const project = new Project();
  const { status, stderr } = project.run(["check", ...args, "--junit", "junit.xml"]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(readFileSync(join(project.root, "junit.xml"), "utf8")).toContain('errors="1"');
});

test("a full disk exits 2", needs("/dev/full"), () => {
  const args = ["check", inputFile(calls(1)), "--fail-on", "retry_loop", "--junit", "/dev/full"];
  expect(new Project().run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("disk is full") });
});
