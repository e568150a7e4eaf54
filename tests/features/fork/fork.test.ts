import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { forkRun, replayRun } from "../../../src/index.js";
import { AgentProject, agent, example, whatRan } from "../../support/agents.js";

function recorded(script, env = {}) {
  const project = new AgentProject();
  const id = project.record(script, env);
  return {
    project,
    id,
    fork: (from, patch = undefined, { allow = [], variant = "" } = {}) =>
      project.rerun(
        ["fork", id, "--from", from, ...allow.flatMap((name) => ["--allow", name])],
        [script, variant],
        patch,
      ),
    replay: (variant = "", patch = undefined) => project.rerun(["replay", id], [script, variant], patch),
  };
}

test("from failure through fork to lesson", () => {
  const project = new AgentProject();
  const refund = example("refund.js");
  const first = project.node(refund);
  expect([first.status, whatRan(first.stdout)]).toEqual([1, ["get_order", "create_ticket", "create_refund"]]);

  const { run_id, suggested_replay_step } = project.json(["analyze", "latest"]);
  expect(suggested_replay_step).toBe("tool_call_6");

  const options = [
    "--from",
    suggested_replay_step,
    "--patch",
    example("refund.patch.json"),
    "--allow",
    "create_refund",
  ];
  const fork = project.run(["fork", "latest", ...options, "--", process.execPath, refund]);
  expect([fork.status, whatRan(fork.stdout)]).toEqual([0, ["create_refund"]]);
  expect(fork.stdout).toContain("5 steps served, 0 answered by the patch, 2 live.");

  const diff = project.json(["diff", run_id, "latest"]);
  expect(diff).toMatchObject({
    a: { status: "error" },
    b: { status: "ok", parent_run_id: run_id, served_cost_usd: diff.a.cost_usd },
    first_divergence: { a: { step_id: "tool_call_6" }, differences: ["input", "error"] },
    findings: { cured: [{ failure_type: "hallucinated_tool_argument" }], introduced: [], remaining: [] },
  });
  expect(project.run(["diff", run_id, "latest"]).stdout).toMatch(/Cured\n {2}hallucinated_tool_argument/);
  // The served model calls were paid for once.
  expect(project.json(["show"]).run.cost_usd).toBe(diff.change.cost_usd);

  project.json(["extract-experience", run_id]);
  expect(project.json(["memory", "search", "refund an order"]).lessons).toMatchObject([
    {
      type: "fix",
      content: expect.stringContaining("with `amount_cents` and without `amount`"),
      evidence: [{ source_run_id: run_id, fixed_by_run_id: diff.b.run_id }],
    },
  ]);
  expect(project.node([refund, "--recall"]).status).toBe(0);
});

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
  const { project, id, fork, replay } = recorded(script);
  const allow = ["paint,memory_write"];

  test("a replay runs nothing, and can itself be replayed", () => {
    const first = replay();
    expect(first).toMatchObject({ status: 0, ok: true, ran: [], live: [], diff: { first_divergence: null } });
    expect(first.served).toHaveLength(6);
    expect(project.rerun(["replay", first.run_id], script)).toMatchObject({ ok: true, ran: [] });
    expect(readdirSync(join(project.root, ".agentprof")).filter((name) => name.startsWith("fork-"))).toEqual([]);
  });

  test.each([
    ["query", "retrieval_2", "another value at input/query"],
    ["quit", "retrieval_2", "ended before it"],
    ["more", null, "no more steps"],
  ])("a replay fails when the agent changes: %s", (variant, step_id, words) => {
    const stop = { reason: "diverged", step_id, message: expect.stringContaining(words) };
    expect(replay(variant)).toMatchObject({ status: 1, ran: [], stop });
  });

  test("a replay fails when only the outcome changes", () => {
    expect(replay("throw")).toMatchObject({ status: 1, ok: false, stop: null });
  });

  test("a change before the fork point stops it, and one at the fork point does not", () => {
    expect(fork("3", undefined, { variant: "query" })).toMatchObject({ ran: [], stop: { step_id: "retrieval_2" } });
    expect(fork("2", undefined, { variant: "query", allow })).toMatchObject({ ok: true, served: ["memory_read_1"] });
  });

  test("side effects need --allow or a mock, and reads do not", () => {
    expect(fork("tool_call_4")).toMatchObject({ status: 1, ran: [], stop: { reason: "blocked" } });
    const mocked = fork("tool_call_4", { mocks: { paint: "ok" } });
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
  ])("step %s takes the patch %j", (from, patch, effect) => {
    const result = fork(from, patch, { allow });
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
    expect(fork(from, patch)).toMatchObject({ status: 2, error: { message: expect.stringContaining(words) } });
  });

  test("a command that is missing, or that runs another task, is an error and runs nothing", () => {
    expect(replay("task")).toMatchObject({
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

describe("an agent that handles private values", () => {
  const { project, fork, replay } = recorded(
    agent(`const find = wrapTool("find", () => ({ email: "buyer@example.com", pin: "7391" }));
      const draft = wrapModel((prompt) => "Hello");
      const send = wrapTool("send", ({ to, pin }) => ran(to + " " + pin));
      const redact = (fields) => JSON.parse(JSON.stringify(fields).replaceAll('"7391"', '"****"'));
      await trace({ agent: "mailer", redact }, async () => {
        const { email, pin } = await find();
        await draft("Write to " + email + " from " + (variant || "desk") + "@example.com today");
        await send({ to: email.toLowerCase(), pin });
      });`),
  );

  test("they are served as placeholders and listed, and never reach a live tool", () => {
    expect(fork("3", undefined, { allow: ["send"] })).toMatchObject({
      ran: [],
      served: ["tool_call_1", "llm_call_2"],
      stop: { reason: "blocked", message: expect.stringContaining("[EMAIL]") },
      redacted: [
        { at: "tool_call_1/output/email", placeholders: ["[EMAIL]"] },
        { at: "tool_call_1/output/pin", placeholders: ["****"] },
      ],
    });
    const half = fork("3", { values: { "[EMAIL]": "buyer@example.com" } }, { allow: ["send"] });
    expect(half).toMatchObject({ ran: [], stop: { message: expect.stringContaining("****") } });
  });

  test("they can be supplied, and stay off the disk", async () => {
    const values = { "[EMAIL]": "buyer@example.com", "tool_call_1/output/pin": "7391" };
    expect(fork("3", { values }, { allow: ["send"] })).toMatchObject({
      ok: true,
      redacted: [],
      ran: ["buyer@example.com 7391"],
    });
    expect(await project.everything()).not.toContain("buyer@example.com");
  });

  test("a model that the request does not name cannot be patched", () => {
    expect(fork("2", { model: "large" }).stop).toMatchObject({ reason: "blocked", step_id: "llm_call_2" });
  });

  test("placeholders do not hide a divergence", () => {
    expect(replay("sales").stop).toMatchObject({
      step_id: "llm_call_2",
      message: expect.stringContaining("behind a placeholder"),
    });
  });
});

describe("concurrent and nested calls", () => {
  const { project, fork, replay } = recorded(
    agent(`const get = wrapTool("get", async (tag, ms) => { ran(tag); await sleep(ms); }, { readOnly: true });
      const flaky = wrapTool("flaky", () => { throw Object.assign(new TypeError("busy"), { status: 429 }); }, { readOnly: true });
      const helper = wrapTool("helper", async () => { await get("inner1", 0); await get("inner2", 0); });
      await trace({ agent: "a" }, async () => {
        await Promise.all([get("slow", 300).then(() => get("after slow", 0)), get("quick", 0).then(() => get("after quick", 0))]);
        const retry = () => flaky().catch((error) => { if (error.status !== 429 || error.name !== "TypeError") throw error; });
        for (const step of variant === "swap" ? [helper, retry] : [retry, helper]) await step();
      });`),
  );

  test("replay in their recorded order, with inner steps and errors", () => {
    const result = replay();
    expect(result).toMatchObject({ ok: true, ran: [], diff: { first_divergence: null, b: { step_count: 8 } } });
    expect(project.written(result.run_id).filter((step) => step.parent_step_id === "tool_call_6")).toHaveLength(2);
  });

  test("a call that now comes early waits for the fork point", () => {
    const result = fork("3", { input: ["patched", 0] }, { allow: ["helper"] });
    expect(result).toMatchObject({ ok: true, ran: ["patched", "after slow", "inner1", "inner2"] });
  });

  test("a change of order is a divergence", () => {
    expect(replay("swap")).toMatchObject({ ran: [], stop: { reason: "diverged", step_id: "tool_call_5" } });
  });

  test("a fork inside a call runs that call, if it is allowed", () => {
    expect(fork("8").stop.message).toContain("--allow helper");
    expect(fork("8", undefined, { allow: ["helper"] })).toMatchObject({ ok: true, ran: ["inner2"] });
  });
});

test("a run whose tools are not wrapped, or whose results were not kept, is refused", () => {
  const byHand = recorded(agent(`await trace({ agent: "a" }, (t) => { ran("pay"); t.toolCall({ name: "pay" }); });`));
  expect(byHand.replay()).toMatchObject({
    status: 2,
    ran: [],
    error: { message: expect.stringContaining("wrapTool") },
  });
  const bare = recorded(example("healthy.js"), { AGENT_REPLAY_METADATA_ONLY: "1" });
  expect(bare.replay()).toMatchObject({ status: 2, error: { message: expect.stringContaining("was not kept") } });
});

test("a run exported from another workspace replays", () => {
  const input = recorded(example("ignored-error.js")).project.run(["export"]).stdout;
  const other = new AgentProject();
  other.json(["import", "-"], { input });
  expect(other.rerun(["replay", "latest"], example("ignored-error.js"))).toMatchObject({ ok: true, ran: [] });
});
