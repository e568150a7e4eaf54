import { describe, expect, test } from "vitest";
import { at, buckets, read } from "../../support/sources.js";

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
    const { tokens, project } = await read(runs);
    expect([tokens, (await project.profile()).summary.total_cost_usd]).toEqual([1000, "0.500000000"]);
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
