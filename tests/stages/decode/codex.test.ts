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
    for (const [first, second] of [paths, paths.toReversed()]) {
      const { project } = await read(null, { paths: [first] });
      expect((await project.profile(second)).summary).toMatchObject({
        total_cost_usd: together.report.summary.total_cost_usd,
        span_count: together.spans.length,
      });
    }
  });

  test("a projects folder is read with no complaint about the files beside the transcripts", () => {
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
    expect(new Project().json(["ingest", folder])).toMatchObject({ span_count: 5, warnings: [] });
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

describe("Codex", () => {
  const line = (second, type, payload, more = {}) => ({ timestamp: at(second), type, payload, ...more });
  const usage = (input_tokens) => ({ input_tokens, cached_input_tokens: input_tokens / 2, output_tokens: 0 });
  const count = (second, total, last, more = {}) =>
    line(
      second,
      "event_msg",
      {
        type: "token_count",
        info: { total_token_usage: usage(total), last_token_usage: last ? usage(last) : undefined },
      },
      more,
    );
  const record = (second, id, tokens) => line(second, "token_usage_record", { response_id: id, usage: usage(tokens) });
  const says = (second) =>
    line(second, "response_item", {
      type: "message",
      role: "assistant",
      content: [{ type: "output_text", text: "Hi" }],
    });
  const uuid = (time) => `019dbc03-${time}-7000-8000-000000000000`;
  const turn = (second, id, model = "gpt-5") => line(second, "turn_context", { turn_id: id, model });
  const meta = (payload = {}) => line(0, "session_meta", { id: uuid("5000"), ...payload });
  const calls = async (lines) =>
    (await read(lines)).spans.filter(({ kind }) => kind === "model").map(({ total_tokens }) => total_tokens);

  test("repeats are skipped, equal calls are not, and a falling total is a reset", async () => {
    const empty = line(1, "event_msg", { type: "token_count", info: null });
    expect(
      await calls([
        meta(),
        empty,
        count(1, 100, 100),
        count(2, 100, 100),
        count(3, 200, 100),
        count(4, 500),
        count(5, 40),
      ]),
    ).toEqual([100, 100, 300, 40]);
  });

  test("a usage record and its event are one call, in either order", async () => {
    const lines = [
      meta(),
      says(1),
      record(1, "a", 100),
      count(1, 100, 100),
      says(2),
      count(2, 200, 100),
      record(2, "b", 100),
      record(3, "b", 100),
    ];
    expect(await calls(lines)).toEqual([100, 100]);
  });

  test.each([
    [
      "its ordinal",
      [
        meta({ subagent_history_start_ordinal: 2 }),
        count(0, 900, 900, { ordinal: 1 }),
        count(0, 1000, 0, { ordinal: 2 }),
      ],
    ],
    [
      "the age of its turn",
      [
        meta({ forked_from_id: "p" }),
        turn(0, uuid("1000")),
        count(3, 900, 900),
        turn(4, uuid("6000")),
        count(5, 1000, 100),
      ],
    ],
    ["its time stamp", [meta(), meta({ id: "parent" }), count(0, 900, 900), count(5, 1000, 100)]],
    [
      "nothing, when only the baseline is inherited",
      [meta({ forked_from_id: "p" }), turn(0, uuid("6000")), count(0, 1000, 100)],
    ],
  ])("inherited history is told by %s", async (_, lines) => {
    expect(await calls(lines)).toEqual([100]);
  });

  test("a search that finds nothing has not failed", async () => {
    const { spans } = await read([
      meta(),
      line(1, "response_item", {
        type: "function_call",
        call_id: "c",
        name: "exec_command",
        arguments: '{"cmd":"grep x a"}',
      }),
      line(2, "response_item", {
        type: "function_call_output",
        call_id: "c",
        output: "Process exited with code 1\nOutput:\n",
      }),
    ]);
    expect(spans.find(({ kind }) => kind === "tool").status).toBe("ok");
  });

  test("the model may change, a command's exit code marks a failure, and a subagent joins its parent's run", async () => {
    const call = (second, call_id, name) =>
      line(second, "response_item", { type: "function_call", call_id, name, arguments: "{}" });
    const parent = [
      meta(),
      turn(0, "one"),
      call(1, "c1", "exec_command"),
      count(1, 100, 100),
      line(2, "response_item", {
        type: "function_call_output",
        call_id: "c1",
        output: "Process exited with code 2\nOutput:\nno",
      }),
      turn(3, "two", "gpt-5-mini"),
      call(4, "c2", "spawn_agent"),
      line(4, "event_msg", { type: "collab_agent_spawn_end", call_id: "c2", new_thread_id: "child" }),
      count(4, 300, 200),
    ];
    const child = [
      line(5, "session_meta", {
        id: "child",
        source: { subagent: { thread_spawn: { parent_thread_id: uuid("5000") } } },
      }),
      count(6, 50, 50),
    ];
    const { spans, report } = await read(null, { paths: [inputFile(parent), inputFile(child)] });
    expect(report.summary.trace_count).toBe(1);
    expect(spans.filter(({ kind }) => kind === "model").map(({ model }) => model)).toEqual([
      "gpt-5",
      "gpt-5-mini",
      null,
    ]);
    expect(spans.filter(({ kind }) => kind === "tool").map(({ status }) => status)).toEqual(["error", "unknown"]);
    expect(spans.find(({ span_id }) => span_id === "child").parent_id).toBe("c2");
  });
});
