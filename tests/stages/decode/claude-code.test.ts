import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { inputFile, jsonl, Project, tempFolder } from "../../support/project.js";
import { at, read } from "../../support/sources.js";

describe("Claude Code", () => {
  let lines = 0;
  const line = (type, second, message, more = {}) => ({
    parentUuid: null,
    sessionId: "main",
    uuid: `u${++lines}`,
    timestamp: at(second),
    type,
    message,
    ...more,
  });
  const reply = (id, second, output_tokens, block, more = {}) =>
    line(
      "assistant",
      second,
      {
        id,
        model: "claude-sonnet-4-20250514",
        content: [block],
        usage: { input_tokens: 5, cache_read_input_tokens: 95, output_tokens },
      },
      more,
    );
  const text = { type: "text", text: "Working." };
  const child = { isSidechain: true, agentId: "x1" };
  const childReply = reply("m2", 4, 20, text, child);
  const session = [
    { type: "file-history-snapshot", messageId: "u0" },
    line("user", 0, { content: "Fix it" }),
    reply("m1", 1, 2, text),
    { type: "a-future-type", sessionId: "main" },
    reply("m1", 2, 50, { type: "tool_use", id: "t1", name: "Agent", input: { subagent_type: "Explore" } }),
    line("progress", 4, undefined, { parentToolUseID: "t1", data: { message: childReply } }),
    line(
      "user",
      5,
      { content: [{ type: "tool_result", tool_use_id: "t1", content: "Found" }] },
      { toolUseResult: { agentId: "x1", usage: { input_tokens: 999 } } },
    ),
    line("assistant", 6, { id: "m0", model: "<synthetic>", content: [text], usage: { input_tokens: 0 } }),
  ];
  const subagent = [line("user", 3, { content: "Look" }, child), childReply];

  test("a response counts once at its greatest output, and a subagent hangs from the call that started it", async () => {
    const { spans, tokens } = await read(null, { paths: [inputFile(subagent), inputFile(session)] });
    expect(tokens).toBe(150 + 120);
    expect(spans.map(({ span_id, parent_id, name }) => [span_id, parent_id, name])).toEqual([
      ["session", null, "claude-code"],
      ["m1", "session", "chat"],
      ["agent-x1", "t1", "Explore"],
      ["t1", "session", "Agent"],
      ["m2", "agent-x1", "chat"],
    ]);
  });

  test("a fork's copied history counts once, in whichever order and however many runs the files are read", async () => {
    const fork = [...session, reply("m3", 9, 7, text)].map((copy) => ({ ...copy, sessionId: "fork" }));
    const paths = [inputFile(session), inputFile(fork)];
    const together = await read(null, { paths });
    expect(together.tokens).toBe(150 + 107);
    const { summary } = await together.project.profile();
    for (const [first, second] of [paths, paths.toReversed()]) {
      const { project } = await read(null, { paths: [first] });
      expect((await project.profile(second)).summary).toMatchObject({
        total_cost_usd: summary.total_cost_usd,
        span_count: together.spans.length,
      });
    }
  });

  test("a projects folder is read with no complaint about the files beside the transcripts", async () => {
    const folder = tempFolder();
    const files = {
      "p/main.jsonl": jsonl(session.filter(({ type }) => type !== "a-future-type")),
      "p/main/subagents/agent-x1.jsonl": jsonl(subagent),
      "p/main/subagents/agent-x1.meta.json": JSON.stringify({ agentType: "Explore", toolUseId: "t1" }),
      "p/main/tool-results/t1.json": "{ cut short",
      "p/memory/notes.md": "[1] a note",
    };
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
    expect(await new Project().ingest(folder)).toMatchObject({ span_count: 5, warnings: [] });
  });

  test("tool ids that repeat are separate runs, and compaction and a failed request lose nothing", async () => {
    const use = { type: "tool_use", id: "call_0", name: "Read", input: {} };
    const result = { content: [{ type: "tool_result", tool_use_id: "call_0", content: "text" }] };
    const { spans, tokens } = await read([
      reply("a", 1, 1, use),
      line("system", 2, undefined, { subtype: "compact_boundary" }),
      line("user", 3, result),
      line("system", 4, undefined, { subtype: "api_error", error: { status: 529, headers: { cookie: "canary" } } }),
      reply("b", 5, 1, use),
      line("user", 6, result),
    ]);
    expect(tokens).toBe(202);
    expect(spans.filter(({ kind }) => kind === "tool").map(({ status }) => status)).toEqual(["ok", "ok"]);
    expect(spans.filter(({ status }) => status === "error")).toMatchObject([{ kind: "model", status_message: "529" }]);
  });

  test("a bad line is placed, and a file of unknown lines never becomes an empty run", async () => {
    await expect(read(`${jsonl(session)}oops\n`)).rejects.toThrow(/line 9 .*invalid JSON/);
    await expect(read([{ type: "click", sessionId: "s" }])).rejects.toThrow(/found type, sessionId/);
  });
});
