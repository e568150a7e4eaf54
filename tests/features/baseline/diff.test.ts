import { describe, expect, test } from "vitest";
import { diffBaselines, diffHtml, diffMarkdown, ingest } from "../../../src/index.js";
import { money, sumMoney } from "../../../src/model/money.js";
import { inputFile, Project } from "../../support/project.js";
import { flat, traffic } from "../../support/traffic.js";

/** Compares the rows as two releases in one store. */
function diffOf(before, after, options = {}) {
  const rows = [before, after].flatMap((side, at) => side.map((row) => ({ ...row, release: `r${at}` })));
  return new Project().use(async (workspace) => {
    await ingest(workspace, [inputFile(rows)]);
    return diffBaselines(workspace, "release=r0", "release=r1", options);
  });
}

describe("diff", () => {
  test("a removed retry loop is gone, with its saving", async () => {
    const before = traffic({ seed: 1, runs: 100, loops: 0.4 });
    const diff = await diffOf(before, traffic({ seed: 2, runs: 200 }));
    const { fixes } = await new Project().profile(before);
    const wasted = money(fixes.find(({ kind }) => kind === "retry_loop").claimed_cost_usd);
    const gone = diff.fixes.find(({ kind }) => kind === "retry_loop");
    expect(gone).toMatchObject({ status: "gone", certain: true, subject: "get_refund", after_runs: 0 });
    expect(money(gone.total_change_usd)).toBe(-2n * wasted);
    expect(diff.metrics.cost.verdict).toBe("better");
    expect(diffMarkdown(diff)).toContain("is Retry loop: get_refund in support (gone)");
  });

  test.each([
    ["new", 0, 0.4],
    ["worse", 0.1, 0.6],
    ["better", 0.6, 0.1],
  ])("a fix is %s", async (status, before, after) => {
    const diff = await diffOf(
      traffic({ seed: 1, runs: 60, loops: before }),
      traffic({ seed: 2, runs: 60, loops: after }),
    );
    expect(diff.fixes.find(({ kind }) => kind === "retry_loop")).toMatchObject({ status, certain: true });
    const { before: from, after: to } = diff.metrics.cost;
    const explained = sumMoney(diff.causes.context.map(({ change_usd }) => money(change_usd)));
    expect(Number(explained - (money(to) - money(from))) / 1e12).toBeCloseTo(0, 7);
  });

  test("another mix of workflows is no change, and one that only a side has is set apart", async () => {
    const before = [...flat(40, "cheap", 0.01), ...flat(10, "dear", 1), ...flat(3, "retired", 5)];
    const diff = await diffOf(before, [...flat(10, "cheap", 0.01), ...flat(40, "dear", 1), ...flat(2, "added", 9)]);
    expect(diff.metrics.cost).toMatchObject({ before: "0.802000000", after: "0.802000000", verdict: "same" });
    expect(diff.notes.join()).toMatch(/retired \(3 runs\).*added \(2 runs\)/);
  });

  test("workflows named for each run are compared as one", async () => {
    const diff = await diffOf(
      flat(120, (at) => `ticket a${at}`, 0.01),
      flat(120, (at) => `ticket b${at}`, 0.02),
    );
    expect(diff).toMatchObject({ after: { compared_runs: 120 }, metrics: { cost: { change: 1 } } });
  });

  test("cache hit rate, latency, failures and a change of model", async () => {
    const cached = (read) => ({ usage: { input: 1000 - read, input_cached_tokens: read, output: 10 } });
    const after = flat(20, "job", 0.02, { ...cached(200), seconds: 3, model: "o3" }).map((row, at) =>
      at % 4 === 0 ? { ...row, level: "ERROR" } : row,
    );
    const diff = await diffOf(flat(20, "job", 0.01, cached(800)), after);
    expect(diff.metrics).toMatchObject({
      cache_hit_rate: { before: 0.8, after: 0.2, verdict: "worse" },
      latency: { before: 1000, after: 3000, verdict: "worse" },
      failure_rate: { before: 0, after: 0.5, verdict: "worse" },
      tokens: { verdict: "same" },
    });
    expect(diffMarkdown(diff)).toContain("The model o3 is new, and gpt-4.1 is gone.");
  });

  test("a few runs give no verdict, and their names stay text", async () => {
    const name = "<img src=x>|[a](b)";
    const diff = await diffOf(
      [...flat(3, name, 0.01), ...flat(1, "b", 1)],
      [...flat(3, name, 0.05), ...flat(1, "b", 1)],
    );
    expect(diff.metrics.cost.verdict).toBe("too_few_runs");
    expect(diffMarkdown(diff)).toContain("&lt;img src=x&gt;\\|\\[a\\](b)");
    expect(diffHtml(diff)).toContain("&lt;img src=x");
    expect(diffHtml(diff)).not.toContain("<img");
  });

  test("an unknown key or an empty slice is an error", async () => {
    const project = new Project();
    await project.ingest(flat(1, "job", 0.01));
    const diff = (first) => project.use((workspace) => diffBaselines(workspace, first));
    await expect(diff("version=1")).rejects.toThrow(/A slice is/);
    await expect(diff("release=9")).rejects.toThrow("The store has no runs with release=9.");
  });
});
