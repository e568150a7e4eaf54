import { describe, expect, test } from "vitest";
import { framed, otlpBatch } from "../dist/bench/sources/otel.js";
import { read } from "./sources/support.js";
import { inputFile, jsonl, Project } from "./support/project.js";

const at = (seconds) => new Date(Date.UTC(2026, 10, 2, 9, 0, seconds)).toISOString();
const buckets = (span) => [
  span.input_tokens,
  span.cache_read_tokens,
  span.cache_write_tokens,
  span.output_tokens,
  span.reasoning_tokens,
];

describe("OpenTelemetry", () => {
  const span = (id, attributes, more = {}) => ({
    trace_id: "t",
    span_id: `s${id}`,
    name: "step",
    start_time: at(id),
    end_time: at(id + 1),
    attributes,
    ...more,
  });
  const chat = (id, usage, more = {}) =>
    span(
      id,
      {
        "gen_ai.operation.name": "chat",
        ...Object.fromEntries(Object.entries(usage).map(([key, count]) => [`gen_ai.usage.${key}`, count])),
      },
      more,
    );

  test("aliases are not added, and cache and reasoning are counted once however they were stated", async () => {
    const vercel = {
      "ai.operationId": "ai.generateText.doGenerate",
      "ai.model.provider": "anthropic.messages",
      "ai.usage.promptTokens": 500,
      "ai.usage.completionTokens": 5,
    };
    const providerMetadata = JSON.stringify({
      anthropic: { cacheCreationInputTokens: 100, cacheReadInputTokens: 200 },
    });
    const { spans } = await read([
      chat(0, { input_tokens: "100", prompt_tokens: 100, output_tokens: 10 }),
      chat(1, {
        input_tokens: 100,
        "cache_read.input_tokens": 60,
        "cache_creation.input_tokens": 30,
        output_tokens: 10,
        "reasoning.output_tokens": 4,
      }),
      chat(2, { input_tokens: 10, cache_read_input_tokens: 60, output_tokens: 10 }),
      chat(3, { input_tokens: 100, cache_read_input_tokens: 60, output_tokens: 10, total_tokens: 170 }),
      chat(4, { input_tokens: 100, output_tokens: 10, reasoning_tokens: 4, total_tokens: 114 }),
      span(5, { ...vercel, "ai.response.providerMetadata": providerMetadata }),
      span(6, {
        ...vercel,
        "ai.response.providerMetadata": providerMetadata,
        "ai.request.headers.user-agent": "ai/6.0.1",
      }),
    ]);
    expect(spans.map(buckets)).toEqual([
      [100, null, 0, 10, 0],
      [10, 60, 30, 6, 4],
      [10, 60, 0, 10, 0],
      [100, 60, 0, 10, 0],
      [100, null, 0, 10, 4],
      [500, 200, 100, 5, 0],
      [200, 200, 100, 5, 0],
    ]);
  });

  test("a lifetime total on the agent, a call inside a call and a wrapper with no link to its call count once", async () => {
    const { tokens } = await read([
      span(0, { "gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 9000 }),
      span(1, { "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 100 }, { parent_span_id: "s0" }),
      chat(2, { input_tokens: 100 }, { parent_span_id: "s1" }),
      span(3, { "ai.operationId": "ai.generateText", "ai.usage.promptTokens": 7 }, { trace_id: "u" }),
      span(4, { "ai.operationId": "ai.generateText.doGenerate", "ai.usage.promptTokens": 7 }, { trace_id: "v" }),
    ]);
    expect(tokens).toBe(107);
  });

  test("a handled exception is no failure, and hidden or cut content is not compared", async () => {
    const events = [{ name: "exception", attributes: { "exception.message": "boom" } }];
    const tool = (id, attributes, more = {}) => span(id, { "openinference.span.kind": "TOOL", ...attributes }, more);
    const { spans } = await read([
      tool(0, { "input.value": "__REDACTED__", "output.value": "fine" }, { events }),
      tool(1, { "input.value": '{"query": "cut he' }, { events }),
      tool(2, { "input.value": '{"query": 1}', "error.type": "Timeout" }),
    ]);
    expect(spans).toMatchObject([
      { status: "ok", input_hash: null },
      { status: "error", status_message: "boom", input_hash: null },
      { status: "error", status_message: "Timeout", input_hash: expect.anything() },
    ]);
  });

  test("messages are ordered by number, not as text", async () => {
    const messages = Array.from({ length: 11 }, (_, index) => [
      `gen_ai.prompt.${index}.content`,
      `message ${index}`,
    ]).sort();
    const { spans } = await read([span(0, { "llm.request.type": "chat", ...Object.fromEntries(messages) })]);
    expect(spans[0].input_preview).toBe("message 10");
  });

  test("our own kind and cost attributes win, and times keep their microseconds", async () => {
    const attributes = {
      "agentprof.span.kind": "memory_read",
      "gen_ai.operation.name": "retrieval",
      "gen_ai.usage.cost": "0.25",
      "agent_replay.cost_usd": 9,
    };
    const { spans } = await read([span(0, attributes, { startTimeUnixNano: "1793610000123456789" })]);
    expect(spans).toMatchObject([{ kind: "memory_read", cost: 0.25, start: 1_793_610_000_123_456 }]);
  });

  test("a line too long for one worker is split, and its spans keep their resource", () => {
    const attributes = [{ key: "note", value: { stringValue: "x".repeat(10_000) } }];
    const batch = (from, length) =>
      otlpBatch(
        Array.from({ length }, (_, index) => ({
          traceId: "ab",
          spanId: `${from + index}`,
          startTimeUnixNano: "1793610000000000000",
          attributes,
        })),
      );
    const path = inputFile([batch(1, 1), batch(2, 3600), batch(5000, 1)]);
    expect(new Project().json(["profile", path, "--environment", "production"]).summary.span_count).toBe(3602);
  });

  test("broken protobuf is refused with its position, and other signals by name", async () => {
    await expect(read(framed(Buffer.from([0x0a, 0x05, 0x12])))).rejects.toThrow(/byte 4\): invalid protobuf/);
    const logRecord = [0x09, 1, 2, 3, 4, 5, 6, 7, 8];
    await expect(read(framed(Buffer.from([0x0a, 13, 0x12, 11, 0x12, 9, ...logRecord])))).rejects.toThrow(
      /logs or metrics/,
    );
  });

  test("exactly 1,000 spans from Phoenix get a warning", () => {
    const rows = Array.from({ length: 1000 }, (_, id) => ({
      "context.trace_id": "t",
      "context.span_id": `s${id}`,
      start_time: at(0),
    }));
    expect(new Project().json(["ingest", inputFile(rows)]).warnings).toEqual([
      expect.stringContaining("exactly 1,000"),
    ]);
  });
});

describe("LangSmith", () => {
  const totals = { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000, total_cost: "0.5" };
  const run = (id, run_type, parent_run_id, more = {}) => ({
    id,
    trace_id: "root",
    run_type,
    parent_run_id,
    name: id,
    start_time: "2026-11-02T09:00:00.000001",
    session_id: "project",
    ...totals,
    ...more,
  });
  const [root, step, call] = [run("root", "chain", null), run("step", "chain", "root"), run("call", "llm", "step")];

  test.each([
    ["the whole tree", [root, step, call]],
    ["the root alone", [root]],
    ["a tree with a run missing from its middle", [root, call]],
  ])("rolled-up figures count once in %s", async (_, runs) => {
    const { tokens, report } = await read(runs);
    expect([tokens, report.summary.total_cost_usd]).toEqual([1000, "0.500000000"]);
  });

  test("also when the call arrives after the root has been analyzed", async () => {
    const { project } = await read([root]);
    expect((await project.profile([call])).summary.total_cost_usd).toBe("0.500000000");
  });

  test("cache writes by lifetime are not added to the plain count, and the project is not a session", async () => {
    const input_token_details = {
      cache_read: 100,
      cache_creation: 300,
      ephemeral_5m_input_tokens: 200,
      ephemeral_1h_input_tokens: 100,
    };
    const usage_metadata = { input_tokens: 900, output_tokens: 100, input_token_details };
    const { spans, project } = await read([
      run("root", "llm", null, { extra: { metadata: { usage_metadata, LANGSMITH_PROJECT: "canary" } } }),
    ]);
    expect([...buckets(spans[0]), spans[0].cache_write_1h_tokens]).toEqual([500, 100, 300, 100, 0, 100]);
    expect(await project.sql("SELECT session_hash, metadata FROM raw_spans")).toEqual([
      { session_hash: null, metadata: null },
    ]);
  });

  test("the CLI's field names are read", async () => {
    const { spans } = await read([
      {
        run_id: "a",
        trace_id: "a",
        run_type: "llm",
        start_time: at(0),
        duration_ms: 5,
        token_usage: { prompt_tokens: 7 },
        costs: { total_cost: 0.1 },
        custom_metadata: { ls_model_name: "m" },
      },
    ]);
    expect(spans).toMatchObject([{ input_tokens: 7, cost: 0.1, model: "m", status: "ok" }]);
  });
});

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
