import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportStore, pruneStore, showRun, sql, top } from "../../src/index.js";
import { inputFile, Project } from "../support/project.js";
import { run } from "../support/run.js";

const attempt = (id) => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "get_order", arguments: '{"id":7}' } }] },
  { role: "tool", tool_call_id: id, content: "Error: order not found" },
];
const TRANSCRIPT = {
  id: "chat",
  messages: [{ role: "user", content: "Find order 7" }, ...attempt("a"), ...attempt("b")],
};

test("a run with no clock has no time or duration anywhere, and keeps its order", async () => {
  const project = new Project();
  const report = await project.profile([TRANSCRIPT], { reportId: "r" });
  const unknown = { first_seen: null, last_seen: null };
  expect(report).toMatchObject({ summary: unknown, fixes: [unknown], issues: [unknown], flame: { time_ms: null } });
  expect(report.examples).toMatchObject([
    { started_at: null, spans: Array(5).fill({ start_ms: null, duration_ms: null }) },
  ]);
  expect(report.tables.tool.rows).toMatchObject([{ key: "get_order", p50_ms: null, p95_ms: null }]);
  const page = readFileSync(join(project.root, ".agentprof/reports/r.html"), "utf8");
  expect(page).not.toMatch(/1970-|>0 ms/);

  const order = ["run", "message_1", "message_1_call_0", "message_3", "message_3_call_0"];
  const { spans } = await project.call(showRun);
  expect(spans).toMatchObject(order.map((span_id) => ({ span_id, offset_ms: null, duration_ms: null })));
  expect(
    await project.call(sql, "SELECT span_id, start_time, end_time FROM normalized_spans ORDER BY start_position"),
  ).toEqual(order.map((span_id) => ({ span_id, start_time: null, end_time: null })));
  for (const table of ["normalized_traces", "raw_spans"])
    expect(await project.call(sql, `SELECT count(start_time) + count(end_time) AS n FROM ${table}`)).toEqual([
      { n: 0 },
    ]);

  const { path } = await project.call(exportStore, "out");
  expect(readdirSync(join(path, "normalized_spans")).join()).not.toContain("1970");
  expect((await new Project().profile(path)).issues).toEqual(report.issues);
});

test("beside timed runs, it does not pull their latency down, and a prune of it names every report", async () => {
  const project = new Project();
  const timed = run({ id: "timed" }, (r) => r.tool("get_order", { id: 1 }, { seconds: 4 }));
  await project.profile([inputFile([TRANSCRIPT]), inputFile(timed)], { reportId: "r" });
  expect((await project.call(top, { by: "tool" })).rows).toMatchObject([{ count: 3, p50_ms: 4000 }]);
  const pruned = await project.call(pruneStore, { before: "2020-01-01", undated: true });
  expect(pruned.trace_count).toBe(1);
  expect(pruned.report_files).toHaveLength(3);
});
