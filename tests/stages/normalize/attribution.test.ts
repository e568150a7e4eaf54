import { expect, test } from "vitest";
import { Project } from "../../support/project.js";
import { prose, run } from "../../support/run.js";

test("cost is split among its sources, new and re-sent, and what is not exported is not billed to the messages", async () => {
  const first = [
    { role: "system", content: prose("s", 300) },
    { role: "user", content: prose("u", 100) },
  ];
  const second = [
    ...first,
    { role: "assistant", content: prose("a", 50) },
    { role: "tool", name: "search", content: prose("r", 450) },
  ];
  const project = new Project();
  await project.analyze(
    run({}, (r) => {
      r.model({ input: first, usage: { input: 5400, output: 50 } });
      r.tool("search", {}, { cost: 0.01 });
      r.model({ input: second, usage: { input: 500, input_cache_read: 5400, output: 10, output_reasoning: 40 } });
    }),
  );
  const parts = await project.sql(
    "SELECT source, tool, resent, tokens, (cost_usd * 1e6)::INTEGER AS micro FROM context_costs ORDER BY ALL",
  );
  expect(parts.map(Object.values)).toEqual([
    ["assistant_history", null, false, 50, 100],
    ["not_exported", null, false, 10_000, 12_500],
    ["output", null, false, 60, 480],
    ["reasoning", null, false, 40, 320],
    ["system_prompt", null, false, 300, 600],
    ["system_prompt", null, true, 300, 150],
    ["tool_fees", "search", false, 0, 10_000],
    ["tool_results", "search", false, 450, 900],
    ["user_turns", null, false, 100, 200],
    ["user_turns", null, true, 100, 50],
  ]);
});
