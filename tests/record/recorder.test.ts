import { once } from "node:events";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRun, listRuns, showRun } from "../../src/index.js";
import { AgentProject, agent, fitsSchema } from "../support/agents.js";
import { REPO, tempFolder } from "../support/project.js";

test("the recorder works where no other package is installed", async () => {
  const project = new AgentProject();
  const installed = join(tempFolder(), "node_modules/agentprof");
  for (const path of ["package.json", "dist/src"]) cpSync(join(REPO, path), join(installed, path), { recursive: true });
  const script = join(installed, "../../agent.mjs");
  writeFileSync(
    script,
    `import { trace, wrapTool } from "agentprof/record";
     await trace({ agent: "a" }, () => wrapTool("echo", (text) => text)("buyer@example.com"));
     await import("zod").catch((error) => console.log(error.code));`,
  );
  expect(project.node(script)).toMatchObject({ stdout: "ERR_MODULE_NOT_FOUND\n", stderr: "" });
  expect(project.written(project.runIds()[0])).toMatchObject([{ output: "[EMAIL]" }]);
});

test("Agent Replay's API gives its document, with steps as they were when noted", async () => {
  const project = new AgentProject();
  const id = project.record(
    agent(`await trace({ agent: "a", task: "t", out: "out.json", redact: (fields) => scrub(fields, ["pin[0]"]) }, (t) => {
      const messages = [{ role: "user", content: "hi" }];
      t.llmCall({ provider: "p", model: "m", inputMessages: messages, outputMessage: "yo", usage: { inputTokens: 3 } });
      messages.push({ role: "user", content: "later" });
      t.toolCall({ name: "x", input: { "pin[0]": 1, pin0: 2 }, error: "no", stateAfter: { n: 1 } });
      t.retrieval({ name: "r", query: "q", results: [] });
      t.memoryRead({ key: "k", value: 1, metadata: { stale: true } });
      t.memoryWrite({ key: "k", value: 2 });
      t.run.cost_usd = 0.5;
      throw new Error("boom");
    });`),
  );
  const expected = {
    run: { run_id: id, agent_name: "a", task: "t", status: "failed", cost_usd: 0.5 },
    steps: [
      { step_id: "llm_call_1", input: { provider: "p", model: "m", messages: [{ content: "hi" }] }, output: "yo" },
      { step_id: "tool_call_2", input: { "pin[0]": "«redacted»", pin0: 2 }, error: "no", state_after: { n: 1 } },
      { step_id: "retrieval_3", input: { query: "q" }, output: { results: [] } },
      { step_id: "memory_read_4", name: "k", output: { value: 1 }, metadata: { stale: true } },
      { step_id: "memory_write_5", input: { key: "k", value: 2 } },
    ],
  };
  for (const text of [readFileSync(join(project.root, "out.json"), "utf8"), project.run(["export"]).stdout]) {
    expect(JSON.parse(text)).toMatchObject(expected);
    expect(fitsSchema(JSON.parse(text))).toBe(true);
  }
});

test("wrapped calls nest under concurrency, are timed, and pass errors on untouched", async () => {
  const project = new AgentProject();
  const { stdout } = project.node(
    agent(`const fault = new RangeError("too far");
      const inner = wrapTool("inner", async (tag) => { await sleep(2); if (tag === "b2") throw fault; });
      const outer = wrapTool("outer", async (tag, ms) => { await sleep(ms); await inner(tag); });
      const work = (name) => trace({ agent: name }, () => Promise.allSettled([outer(name + 1, 30), outer(name + 2, 1)]));
      const [, b] = await Promise.all([work("a"), work("b")]);
      console.log(b.result[1].reason === fault, await wrapTool("outside", () => 7)());`),
  );
  expect(stdout).toBe("true 7\n");
  const { runs } = await project.call(listRuns);
  expect(runs).toHaveLength(2);
  for (const { run_id, agent_name } of runs) {
    const { spans } = await project.call(showRun, run_id);
    expect(spans.slice(1).map((span) => [span.depth, span.input_preview, span.error])).toEqual([
      [1, `["${agent_name}1",30]`, null],
      [2, `${agent_name}1`, null],
      [1, `["${agent_name}2",1]`, null],
      [2, `${agent_name}2`, agent_name === "b" ? "too far" : null],
    ]);
    expect(spans[1].duration_ms).toBeGreaterThan(spans[2].duration_ms);
  }
});

test("eight processes record at once, one is killed, and no finished step is lost", async () => {
  const project = new AgentProject();
  const script = agent(`import { writeSync } from "node:fs";
    const step = wrapTool("step", ({ n }) => "x ".repeat(variant === "victim" ? 50_000 : 500) + n);
    await trace({ agent: variant }, async () => {
      for (let n = 1; n <= 200 || variant === "victim"; n++) { await step({ n }); writeSync(1, n + "\\n"); }
    });`);
  const finished = Object.fromEntries(
    await Promise.all(
      ["victim", ..."abcdefg"].map(async (name) => {
        const child = project.startNode([script, name]);
        let told = "";
        child.stdout.on("data", (data) => {
          told += data;
          if (name === "victim" && told.includes("\n20\n")) child.kill("SIGKILL");
        });
        await once(child, "close");
        return [name, told.trim().split("\n").length];
      }),
    ),
  );
  // A kill seldom lands inside the write itself, so the torn line that it would leave is made sure of.
  const victim = project.runIds().find((id) => readFileSync(project.runFile(id), "utf8").includes('"victim"'));
  appendFileSync(project.runFile(victim), '{"n":9999,"step":{"step_id":"tool_call_9999","output":"x x');

  const keys = new Set();
  for (const id of project.runIds()) {
    const { run, steps } = JSON.parse(await project.call(exportRun, id));
    expect(run.status).toBe(id === victim ? "running" : "success");
    expect(steps.length - finished[run.agent_name]).toBeOneOf(id === victim ? [0, 1] : [0]);
    expect(steps.map(({ input }) => input.n)).toEqual(steps.map((_, index) => index + 1));
    keys.add(run.metadata.agentprof.hashed_with);
  }
  expect(project.runIds()).toHaveLength(8);
  expect([...keys]).toEqual([expect.any(String)]);
});
