import { describe, expect, it } from "vitest";
import { Project, stable } from "../support/project.js";
import { expectTotalsToAgree } from "../support/reports.js";
import { run } from "../support/run.js";

const framesOf = (frame) => [frame, ...frame.children.flatMap(framesOf)];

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
      run({ traceName: `job${index}`, at: index * 86_400, root: { type: "AGENT", name: `agent${index}` } }, (agent) => {
        for (const call of ["a", "b", "c"]) agent.model({ name: `${call}${index}`, cost: index === 399 ? 5 : 0.01 });
      }),
    ).flat();
    const report = await new Project().profile(rows);
    const names = report.flame.children.map(({ name }) => name);
    expect([names.length, names[0], names.at(-1)]).toEqual([41, "job399", "(other)"]);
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
