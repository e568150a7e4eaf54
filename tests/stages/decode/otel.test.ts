import { describe, expect, test } from "vitest";
import { framed, otlpBatch } from "../../../bench/sources/otel.js";
import { inputFile, Project } from "../../support/project.js";
import { at, buckets, read } from "../../support/sources.js";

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

  test("instructions, tool definitions and messages in events give the same prompt in every dialect", async () => {
    const tool = { name: "search", description: "Finds", parameters: { type: "object" } };
    const model = { "gen_ai.operation.name": "chat" };
    const turns = [
      { role: "system", content: "Be brief" },
      { role: "user", content: "Hi" },
    ];
    const events = turns.map(({ role, content }) => ({
      name: `gen_ai.${role}.message`,
      attributes: { content: JSON.stringify([{ text: content }]) },
    }));
    const { project } = await read([
      span(0, {
        ...model,
        "gen_ai.system_instructions": '[{"type":"text","content":"Be brief"}]',
        "gen_ai.input.messages": JSON.stringify(turns.slice(1)),
        "gen_ai.tool.definitions": JSON.stringify([tool]),
      }),
      span(1, {
        ...model,
        "input.value": JSON.stringify({ messages: turns }),
        "llm.tools.0.tool.json_schema": JSON.stringify(tool),
      }),
      span(2, { ...model, "ai.prompt.messages": JSON.stringify(turns), "ai.prompt.tools": [JSON.stringify(tool)] }),
      span(
        3,
        {
          ...model,
          "llm.request.functions.0.name": "search",
          "llm.request.functions.0.description": "Finds",
          "llm.request.functions.0.parameters": '{"type":"object"}',
        },
        { events },
      ),
    ]);
    const prompts = await project.sql("SELECT DISTINCT input_facts->>'prompt' AS prompt FROM raw_spans");
    expect(prompts.map(({ prompt }) => JSON.parse(prompt).map(([role]) => role))).toEqual([
      ["definition", "system", "user"],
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

  test("exactly 1,000 spans from Phoenix get a warning", async () => {
    const rows = Array.from({ length: 1000 }, (_, id) => ({
      "context.trace_id": "t",
      "context.span_id": `s${id}`,
      start_time: at(0),
    }));
    expect((await new Project().ingest(rows)).warnings).toEqual([expect.stringContaining("exactly 1,000")]);
  });
});
