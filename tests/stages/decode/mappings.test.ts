import { describe, expect, test } from "vitest";
import { inputFile, jsonl, Project } from "../../support/project.js";
import { csv, read } from "../../support/sources.js";

describe("a log of one's own", () => {
  const lines = [
    {
      req: { id: "r1" },
      at: "2026-11-02T09:00:00Z",
      ms: 1500,
      op: "completion",
      llm: "gpt-4.1",
      stats: { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } },
    },
    { req: { id: "r1" }, at: "2026-11-02T09:00:02Z", ms: 20, op: "fn", tool: "search", problem: "timed out" },
  ];
  const fields = {
    trace_id: "req.id",
    start_time: "at",
    duration_ms: "ms",
    kind: "op",
    model: "llm",
    name: "tool",
    usage: "stats",
    error: "problem",
  };
  const config = { sources: { mappings: [{ name: "gateway", fields, kinds: { completion: "model", fn: "tool" } }] } };

  test.each([
    ["JSONL", jsonl(lines)],
    ["CSV", csv(lines)],
  ])("as %s is refused with its keys, and read once they are mapped", async (_, content) => {
    await expect(read(content)).rejects.toThrow(/found req, at, ms, op, llm, stats.*mappings: .*start_time/);
    expect((await read(content, { config })).spans).toMatchObject([
      { source: "gateway", kind: "model", input_tokens: 600, cache_read_tokens: 400, output_tokens: 100, cost: 0.0022 },
      { kind: "tool", name: "search", status: "error", status_message: "timed out" },
    ]);
  });

  test("is read again when its mapping changes", async () => {
    const path = inputFile(lines);
    const { project } = await read(null, { paths: [path], config });
    project.configure({ sources: { mappings: [{ name: "gateway", fields: { start_time: "at" } }] } });
    expect((await project.profile(path)).summary).toMatchObject({ span_count: 2, trace_count: 2 });
  });

  test("a mapping with no start time, or an unknown field, is a config error", () => {
    const ingest = (fields) =>
      new Project({ sources: { mappings: [{ name: "a", fields }] } }).run(["ingest", inputFile(lines)]).stderr;
    expect(ingest({ name: "op" })).toMatch(/start_time must be mapped/);
    expect(ingest({ start_time: "at", tokens: "n" })).toMatch(/unknown key .*fields.tokens/);
  });
});
