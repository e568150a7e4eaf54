import { expect, test } from "vitest";
import { analyze } from "../../../src/index.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";
import { agent, cases, fail } from "../../support/waste.js";

const plainRoot = { root: { name: "handler" } };
cases("multi_agent_waste", [
  ["two agents that call models", (r) => [r.model({ cost: 1 }), r.model({ cost: 3, parent: agent(r, "helper") })], [2]],
  ["not a chain of wrappers", (r) => r.model({ cost: 1, parent: agent(r, "inner", agent(r, "middle")) }), []],
  [
    "not one agent's loop turns",
    (r) => ["agent turn 1", "agent turn 2", "Agent"].map((name) => r.model({ cost: 1, parent: agent(r, name) })),
    [],
  ],
  [
    "not a plain root above one agent",
    (r) => [r.model({ cost: 1 }), r.model({ cost: 1, parent: agent(r, "only") })],
    [],
    plainRoot,
  ],
  [
    "not a trace with no cost",
    (r) => ["a", "b"].map((name) => r.model({ model: "unpriced", parent: agent(r, name) })),
    [],
  ],
]);

test("the observed baseline is the median of matching, successful single-agent runs", async () => {
  const task = (id, name, input, steps) => run({ id, root: { type: "AGENT", name, input } }, steps);
  const project = new Project();
  await project.analyze([
    ...task("multi", "Refund_Flow", "same", (r) => [
      r.model({ cost: 4 }),
      r.model({ cost: 6, parent: agent(r, "helper") }),
    ]),
    ...[1, 2, 9].flatMap((cost) => task(`single-${cost}`, "refund-flow", "same", (r) => r.model({ cost }))),
    ...task("other input", "refund-flow", "different", (r) => r.model({ cost: 50 })),
    ...task("failed", "refund-flow", "same", (r) => [r.model({ cost: 50 }), fail(r)]),
  ]);
  project.json(["analyze", "multi-agent-waste", "--baseline-mode", "observed"]);
  const { files } = project.json(["report", "generate"]);
  const [issue] = project.json(["report", "show", "latest"]).issues;
  expect(issue).toMatchObject({ basis: "modelled", wasted_cost_usd: "8.000000000", claimed_cost_usd: "8.000000000" });
  expect(issue.evidence[0].attributes.baseline_trace_ids).toEqual(["single-1", "single-2", "single-9"]);
  expect(files.html).toMatch(/\.html$/);

  const stricter = { multi_agent_waste: { baseline_mode: "observed", min_baseline_matches: 4 } };
  expect((await project.use((workspace) => analyze(workspace, stricter))).issue_count).toBe(0);
});
