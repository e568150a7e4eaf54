import { expect, test } from "vitest";
import { diffRuns } from "../../../src/index.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

test("traces from an export are aligned and measured", async () => {
  const project = new Project();
  const input = [{ role: "user", content: "Book it" }];
  const before = run({ id: "before" }, (trace) => {
    trace.model({ input, cost: 0.5 });
    trace.tool("get_seat", { row: 1 });
    for (const _ of [1, 2, 3]) trace.tool("book_seat", { row: 1 }, { error: "seat is taken\u001b[2J" });
  });
  const after = run({ id: "after" }, (trace) => {
    trace.model({ input, cost: 0.5 });
    trace.tool("list_seats", {});
    trace.tool("get_seat", { row: 1 });
    trace.tool("book_seat", { row: 2 });
    trace.model({ cost: 0.25 });
    trace.tool("send_ticket", {});
  });
  await project.analyze([...before, ...after]);
  const diff = project.json(["diff", "bef", "aft"]);
  expect(diff.steps.map(({ change }) => change).join(" ")).toBe("same added same changed removed removed added added");
  expect(diff).toMatchObject({
    first_divergence: { a: null, b: { name: "list_seats" } },
    change: { cost_usd: "0.250000000", latency_ms: 1000, retry_count: -2, error_count: -3, step_count: 1 },
    findings: { cured: [{ failure_type: "excessive_retry", subject: "book_seat" }] },
  });
  expect((await project.call(diffRuns, "aft", "bef")).findings.introduced).toHaveLength(1);
  const { stdout } = project.run(["diff", "aft", "bef"]);
  expect(stdout).toContain("-$0.25");
  expect(stdout).not.toContain("\u001b");
  expect(project.run(["diff", "bef", "bef"]).stdout).toContain("No step differs.");
  expect(project.run(["diff", "bef", "absent"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no run absent"),
  });
});

test("steps without payloads are not called the same", async () => {
  const project = new Project();
  const rows = ["a", "b"].flatMap((id) => run({ id }, (trace) => trace.span({ type: "TOOL", name: "get_seat" })));
  await project.analyze(rows);
  expect(project.run(["diff", "a", "b"]).stdout).toContain("1 step had no payload to compare");
});
