import { expect, test } from "vitest";
import { Project } from "../../support/project.js";
import { Run, run } from "../../support/run.js";

test("parent cycles and a chain 100,000 spans deep are analyzed", async () => {
  const chain = new Run({ id: "chain" });
  for (let depth = 1; depth < 100_000; depth++)
    chain.span({ name: "step", parent: `s${depth - 1}`, seconds: 0, error: "boom", cost: 0.01 });
  const cycle = run({ id: "cycle", root: null }, (r) => {
    r.span({ id: "a", parent: "b", name: "a" });
    r.span({ id: "b", parent: "a", name: "b" });
    r.span({ id: "self", parent: "self", name: "self" });
    r.model({ parent: "b", cost: 1 });
  });
  const { summary } = await new Project().profile([...chain.rows, ...cycle]);
  expect(summary).toMatchObject({ span_count: 100_004, error_count: 1, total_cost_usd: "1.010000000" });
});
