import { expect, test } from "vitest";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";
import { agent, fail } from "../../support/waste.js";

test("each dollar is claimed once, in order, and the rest is repriced", async () => {
  const contracts = [{ name: "get_order", required_input_fields: ["region"] }];
  const rows = run({}, (r) => [
    fail(r),
    fail(r, { id: 1 }, { cost: 2 }),
    r.model({ cost: 4, output: "The lookup failed." }),
    r.model({ cost: 6, parent: agent(r, "helper") }),
  ]);
  const { issues, summary } = await new Project({ analyzers: { spec_violations: { contracts } } }).profile(rows);
  expect(
    issues.map(({ kind, wasted_cost_usd, claimed_cost_usd }) => [
      kind,
      Number(wasted_cost_usd),
      Number(claimed_cost_usd),
    ]),
  ).toEqual([
    ["multi_agent_waste", 6.5, 5],
    ["retry_loop", 2, 2],
    ["spec_violation", 1, 1],
    ["spec_violation", 2, 0],
  ]);
  expect(summary.wasted_by_basis_usd).toEqual({
    measured: "3.000000000",
    modelled: "0.000000000",
    assumed: "5.000000000",
  });
});
