import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportRun, forkRun, importRuns, replayRun } from "../../../src/index.js";
import { AgentProject, agent, example, recorded } from "../../support/agents.js";
import { inputFile } from "../../support/project.js";

describe("an agent with each kind of step", () => {
  const script = agent(`
    const told = (name, result) => (...args) => { ran(name + " " + JSON.stringify(args)); return result; };
    const recall = wrapMemoryRead(told("recall", "red"));
    const search = wrapRetrieval("search", told("search", ["doc"]));
    const model = wrapModel(told("model", "reply"));
    const paint = wrapTool("paint", told("paint", undefined));
    const look = wrapTool("look", told("look", "fine"), { readOnly: true });
    const remember = wrapMemoryWrite(told("remember"));
    await trace({ agent: "painter", task: variant === "task" ? "other" : "paint" }, async () => {
      const colour = await recall("colour");
      if (variant === "quit") return;
      await search(variant === "query" ? "changed" : "how");
      const reply = await model({ model: "small", messages: [{ role: "user", content: colour }] });
      const painted = await paint({ colour, reply, request_id: Math.random() }).catch((error) => error.message);
      await look({ isNothing: painted === undefined });
      await remember("done", colour);
      if (variant === "more") await look({});
      if (variant === "throw") throw new Error("new bug");
    });`);
  const { project, id, fork, replay, cli } = recorded(script);
  const allow = ["paint", "memory_write"];

  test("a replay runs nothing, and can itself be replayed", async () => {
    const first = cli.replay();
    expect(first).toMatchObject({ status: 0, ok: true, ran: [], live: [], diff: { first_divergence: null } });
    expect(first.served).toHaveLength(6);
    expect(await project.callRerun(replayRun, first.run_id, script)).toMatchObject({ ok: true, ran: [] });
    expect(readdirSync(join(project.root, ".agentprof")).filter((name) => name.startsWith("fork-"))).toEqual([]);
  });

  test.each([
    ["query", "retrieval_2", "another value at input/query"],
    ["quit", "retrieval_2", "ended before it"],
    ["more", null, "no more steps"],
  ])("a replay fails when the agent changes: %s", async (variant, step_id, words) => {
    const stop = { reason: "diverged", step_id, message: expect.stringContaining(words) };
    expect(await replay(variant)).toMatchObject({ ok: false, ran: [], stop });
  });

  test("a replay fails when only the outcome changes", () => {
    expect(cli.replay("throw")).toMatchObject({ status: 1, ok: false, stop: null });
  });

  test("a change before the fork point stops it, and one at the fork point does not", async () => {
    expect(await fork("3", undefined, { variant: "query" })).toMatchObject({
      ran: [],
      stop: { step_id: "retrieval_2" },
    });
    expect(cli.fork("2", undefined, { variant: "query", allow: [allow.join()] })).toMatchObject({
      ok: true,
      served: ["memory_read_1"],
    });
  });

  test("side effects need --allow or a mock, and reads do not", async () => {
    expect(cli.fork("tool_call_4")).toMatchObject({ status: 1, ran: [], stop: { reason: "blocked" } });
    const mocked = await fork("tool_call_4", { mocks: { paint: "ok" } });
    expect(mocked).toMatchObject({ ran: ['look [{"isNothing":false}]'], mocked: ["tool_call_4"] });
    expect(mocked.stop.message).toContain("--allow memory_write");
  });

  test.each([
    ["1", { value: "blue" }, 'remember ["done","blue"]'],
    ["2", { input: "why" }, 'search ["why"]'],
    ["3", { model: "large", prompt: [] }, 'model [{"model":"large","messages":[]}]'],
    ["3", { system: "Be brief." }, '[{"role":"system","content":"Be brief."},{"role":"user","content":"red"}]'],
    ["3", { result: "other" }, '"reply":"other"'],
    ["4", { error: "no paint" }, 'look [{"isNothing":false}]'],
    ["6", { value: "green" }, 'remember ["done","green"]'],
  ])("step %s takes the patch %j", async (from, patch, effect) => {
    const result = await fork(from, patch, { allow });
    expect(result.ok).toBe(true);
    expect(result.ran.join("\n")).toContain(effect);
  });

  test.each([
    ["9", undefined, "has no step 9"],
    ["4", { model: "large" }, "takes only result, error and input"],
    ["4", { output: 1 }, "Its keys are"],
    ["4", { result: 1, input: 2 }, "give that alone"],
    ["4", { values: { "tool_call_9/output": 1 } }, "in no recorded result"],
  ])("step %s with %j is refused before the agent starts", (from, patch, words) => {
    expect(cli.fork(from, patch)).toMatchObject({ status: 2, error: { message: expect.stringContaining(words) } });
  });

  test("a command that is missing, or that runs another task, is an error and runs nothing", () => {
    expect(cli.replay("task")).toMatchObject({
      status: 2,
      ran: [],
      error: { message: expect.stringContaining("never started") },
    });
    expect(project.run(["fork", id, "--from", "1"]).stderr).toContain("Name the command");
    expect(project.run(["replay", id, "--", "./absent"]).stderr).toContain("./absent could not be started");
  });

  test("the library does the same", async () => {
    const options = { command: [process.execPath, script], output: "ignore" };
    await project.use(async (workspace) => {
      expect((await replayRun(workspace, id, options)).ok).toBe(true);
      const patch = { result: "dry", mocks: { memory_write: null } };
      const result = await forkRun(workspace, id, { ...options, from: "tool_call_4", patch });
      expect(result).toMatchObject({ ok: true, mocked: ["tool_call_4", "memory_write_6"], live: ["tool_call_5"] });
    });
  });
});

test("a run whose tools are not wrapped, or whose results were not kept, is refused", async () => {
  const byHand = recorded(agent(`await trace({ agent: "a" }, (t) => { ran("pay"); t.toolCall({ name: "pay" }); });`));
  expect(byHand.cli.replay()).toMatchObject({
    status: 2,
    ran: [],
    error: { message: expect.stringContaining("wrapTool") },
  });
  const bare = recorded(example("healthy.js"), { AGENT_REPLAY_METADATA_ONLY: "1" });
  expect(bare.cli.replay()).toMatchObject({ status: 2, error: { message: expect.stringContaining("was not kept") } });
});

test("a run exported from another workspace replays", async () => {
  const input = await recorded(example("ignored-error.js")).project.call(exportRun);
  const other = new AgentProject();
  await other.call(importRuns, inputFile(input, "run.json"));
  expect(await other.callRerun(replayRun, "latest", example("ignored-error.js"))).toMatchObject({ ok: true, ran: [] });
});
