import { expect, test } from "vitest";
import { showRun } from "../../../src/index.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

test("a transcript becomes calls that remember their message, beside runs that have a clock", async () => {
  const call = (id) => ({
    role: "assistant",
    tool_calls: [{ id: "same", function: { name: "get_order", arguments: JSON.stringify({ order_id: id }) } }],
  });
  const result = (content) => ({ role: "tool", tool_call_id: "same", content });
  const messages = [
    { role: "user", content: "Where is A-1001?" },
    call("A-1001"),
    result("shipped"),
    call("B-2002"),
    result("Error: order not found"),
    { role: "assistant", content: "It has shipped." },
  ];
  const project = new Project();
  const { summary } = await project.profile([
    { id: "chat", model: "gpt-4.1", usage: { prompt_tokens: 1000, completion_tokens: 0 }, messages },
    ...run({}, () => {}),
  ]);
  expect(summary).toMatchObject({ first_seen: "2026-11-02T09:00:00.000Z", total_cost_usd: "0.002000000" });
  const { spans, diagnosis } = await project.call(showRun, "chat");
  expect(spans.map(({ kind, message_index, error }) => [kind, message_index, error !== null])).toEqual([
    ["agent", null, false],
    ["model", 1, false],
    ["tool", 1, false],
    ["model", 3, false],
    ["tool", 3, true],
    ["model", 5, false],
  ]);
  expect(diagnosis.findings).toMatchObject([{ failure_type: "hallucinated_tool_argument", message_index: 3 }]);
});
