import { expect, test } from "vitest";
import { AgentProject, example, whatRan } from "../support/agents.js";

test("from failure through fork to lesson", () => {
  const project = new AgentProject();
  const refund = example("refund.js");
  const first = project.node(refund);
  expect([first.status, whatRan(first.stdout)]).toEqual([1, ["get_order", "create_ticket", "create_refund"]]);

  const { run_id, suggested_replay_step } = project.json(["analyze", "latest"]);
  expect(suggested_replay_step).toBe("tool_call_6");

  const options = [
    "--from",
    suggested_replay_step,
    "--patch",
    example("refund.patch.json"),
    "--allow",
    "create_refund",
  ];
  const fork = project.run(["fork", "latest", ...options, "--", process.execPath, refund]);
  expect([fork.status, whatRan(fork.stdout)]).toEqual([0, ["create_refund"]]);
  expect(fork.stdout).toContain("5 steps served, 0 answered by the patch, 2 live.");

  const diff = project.json(["diff", run_id, "latest"]);
  expect(diff).toMatchObject({
    a: { status: "error" },
    b: { status: "ok", parent_run_id: run_id, served_cost_usd: diff.a.cost_usd },
    first_divergence: { a: { step_id: "tool_call_6" }, differences: ["input", "error"] },
    findings: { cured: [{ failure_type: "hallucinated_tool_argument" }], introduced: [], remaining: [] },
  });
  expect(project.run(["diff", run_id, "latest"]).stdout).toMatch(/Cured\n {2}hallucinated_tool_argument/);
  // The served model calls were paid for once.
  expect(project.json(["show"]).run.cost_usd).toBe(diff.change.cost_usd);

  project.json(["extract-experience", run_id]);
  expect(project.json(["memory", "search", "refund an order"]).lessons).toMatchObject([
    {
      type: "fix",
      content: expect.stringContaining("with `amount_cents` and without `amount`"),
      evidence: [{ source_run_id: run_id, fixed_by_run_id: diff.b.run_id }],
    },
  ]);
  expect(project.node([refund, "--recall"]).status).toBe(0);
});
