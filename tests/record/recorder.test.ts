import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { STEP_TYPES } from "../../src/model/run-document.js";
import { AgentProject, agent, example } from "../support/agents.js";
import { needs } from "../support/needs.js";
import { REPO, tempFolder } from "../support/project.js";

const schema = JSON.parse(readFileSync(join(REPO, "docs/run.schema.json"), "utf8"));
const fitsSchema = (document) => z.fromJSONSchema(schema).safeParse(document).success;

test("the recorder works where no other package is installed", () => {
  const project = new AgentProject();
  const installed = join(tempFolder(), "node_modules/agentprof");
  for (const path of ["package.json", "dist/src"]) cpSync(join(REPO, path), join(installed, path), { recursive: true });
  const script = join(installed, "../../agent.mjs");
  writeFileSync(
    script,
    `import { trace, wrapTool } from "agentprof/record";
     await trace({ agent: "a" }, () => wrapTool("echo", (text) => text)("buyer@example.com"));
     await import("./node_modules/agentprof/dist/src/workspace/config-schema.js").catch((error) => console.log(error.code));`,
  );
  expect(project.node(script)).toMatchObject({ stdout: "ERR_MODULE_NOT_FOUND\n", stderr: "" });
  expect(project.written(project.runIds()[0])).toMatchObject([{ output: "[EMAIL]" }]);
});

test("Agent Replay's API gives its document, with steps as they were when noted", () => {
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

test("wrapped calls nest under concurrency, are timed, and pass errors on untouched", () => {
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
  const { runs } = project.json(["list"]);
  expect(runs).toHaveLength(2);
  for (const { run_id, agent_name } of runs) {
    const { spans } = project.json(["show", run_id]);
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
    const { run, steps } = JSON.parse(project.run(["export", id]).stdout);
    expect(run.status).toBe(id === victim ? "running" : "success");
    expect(steps.length - finished[run.agent_name]).toBeOneOf(id === victim ? [0, 1] : [0]);
    expect(steps.map(({ input }) => input.n)).toEqual(steps.map((_, index) => index + 1));
    keys.add(run.metadata.agentprof.hashed_with);
  }
  expect(project.runIds()).toHaveLength(8);
  expect([...keys]).toEqual([expect.any(String)]);
});

describe("picking runs up", () => {
  test("a run is read again when it grows, and otherwise no write lock is needed", async () => {
    const project = new AgentProject();
    const child = project.startNode([
      agent(`const step = wrapTool("step", () => 1);
        await trace({ agent: "a" }, async () => {
          await step(1); ran("first");
          for await (const _ of process.stdin);
          await step(2);
        });`),
    ]);
    await once(child.stdout, "data");
    expect(project.json(["list"]).runs).toMatchObject([{ status: "unknown", span_count: 2 }]);
    child.stdin.end();
    await once(child, "close");
    expect(project.json(["list"]).runs).toMatchObject([{ status: "ok", span_count: 3 }]);
    await project.holdingStore("read", async () => {
      expect(project.json(["show"]).spans).toHaveLength(3);
    });
  });

  test("a damaged file is skipped with one warning", () => {
    const project = new AgentProject();
    const id = project.record(example("healthy.js"));
    project.json(["list"]);
    writeFileSync(project.runFile("run_bad"), '{"run":{"run_id":"run_bad"}}\n');
    const { stdout, stderr } = project.run(["list", "--json"]);
    expect(JSON.parse(stdout).runs).toMatchObject([{ run_id: id }]);
    expect(stderr).toMatch(/run_bad\.jsonl.*agent_name is missing/);
    for (const content of ["junk", '{"run":{"run_id":"r","agent_name":"a","cost_usd":"much"}}']) {
      writeFileSync(project.runFile("run_junk"), content);
      expect(project.json(["list"]).runs).toHaveLength(1);
    }
    expect(project.run(["list"])).toMatchObject({ status: 0, stderr: "" });
  });
});

describe("privacy", () => {
  const SECRETS = ["buyer@example.com", "hunter2-hunter2", "user-90817", "ACCT-4411", "north-wing"];
  const leaky =
    agent(`const find = wrapTool("find", (args) => ({ ...args, note: "mail buyer@example.com on ACCT-4411" }));
    const fail = wrapTool("fail", () => { throw new Error("no buyer@example.com on ACCT-4411"); }, { metadata: { to: "buyer@example.com" } });
    await trace({ agent: "a", task: "Help buyer@example.com on ACCT-4411", metadata: { user_id: "user-90817" }, out: "out.json" }, async () => {
      await find({ password: "hunter2-hunter2", who: "user-90817", room: "north-wing" });
      await fail().catch(() => {});
    });`);
  const config = { privacy: { redact: { custom_patterns: [{ name: "account", regex: "ACCT-\\d+" }] } } };

  test("a stale config drops payloads; a compiled one and the ignore file redact them", async () => {
    const project = new AgentProject(config);
    writeFileSync(join(project.root, ".agent-replayignore"), "room\n");
    expect(project.node(leaky).stderr).toContain("Run `agentprof init`");
    expect(project.written(project.runIds()[0])[0].output).toEqual({ _redacted: "metadata_only" });
    project.json(["list"]);
    expect(project.written(project.record(leaky))[0].output).toEqual({
      password: "[SECRET]",
      who: "[IDENTITY]",
      room: "«redacted»",
      note: "mail [EMAIL] on [ACCOUNT]",
    });
    project.json(["list"]);
    project.configure({ ...config, project: { name: "edited" } });
    expect(project.written(project.record(leaky))[0].output).toEqual({ _redacted: "metadata_only" });
    const stored = await project.everything();
    expect(SECRETS.filter((secret) => stored.includes(secret))).toEqual([]);
  });

  test("metadata-only mode keeps no body", () => {
    const project = new AgentProject();
    const [step] = project.written(project.record(leaky, { AGENT_REPLAY_METADATA_ONLY: "1" }));
    expect(step).toMatchObject({ input: { _redacted: "metadata_only" }, output: { _redacted: "metadata_only" } });
  });

  test.each([
    ["three addresses", "buyerN@example.com", []],
    ["three addresses in text", "Desk <buyerN@example.com>, help@example.com", []],
    ["three values that a hook hides", "desk-N", []],
    ["one address", "buyer@example.com", ["loop_detected"]],
  ])("values that redaction makes alike repeat only if they were the same: %s", (_, to, found) => {
    const project = new AgentProject();
    project.record(
      agent(`const find = wrapTool("find_customer", () => ({ found: false }));
        const redact = (fields) => fields.input.to.startsWith("desk") ? { ...fields, input: { to: "***" } } : fields;
        await trace({ agent: "a", redact }, async () => { for (const n of [1, 2, 3]) await find({ to: "${to}".replace("N", n) }); });`),
    );
    expect(project.json(["analyze", "latest"]).failure_types).toEqual(found);
  });
});

describe("a recorder fault does not break the agent", () => {
  test("odd values and a hook that throws", () => {
    const project = new AgentProject();
    const id = project.record(
      agent(`const loop = { big: 10n, map: new Map([["a", new Set([1])]]), bad: { get x() { throw new Error(); } }, at: new Date(0) };
        loop.self = loop;
        loop.stream = (async function* () {})();
        const echo = wrapTool("echo", (value) => value);
        const redact = (fields) => { if (fields.input === "private") throw new Error(fields.input); return fields; };
        await trace({ agent: "a", redact }, async () => { if (await echo(loop) === loop) await echo("private"); });`),
    );
    expect(project.written(id).map(({ output }) => output)).toEqual([
      {
        big: "10",
        map: { a: [1] },
        bad: "(unreadable)",
        at: "1970-01-01T00:00:00.000Z",
        self: "(circular)",
        stream: "(stream)",
      },
      { _redacted: "metadata_only" },
    ]);
  });

  test("a workspace that cannot be written", () => {
    const project = new AgentProject();
    writeFileSync(join(project.root, ".agentprof"), "a file");
    const { status, stdout, stderr } = project.node(example("healthy.js"));
    expect([status, stdout]).toEqual([0, "ran get_order\nOrder ORD-1042 was delivered.\n"]);
    expect(stderr.match(/could not be recorded/g)).toHaveLength(1);
  });
});

test("the examples are diagnosed as they say", () => {
  const project = new AgentProject();
  const found = {
    "healthy.js": [],
    "invented-argument.js": ["hallucinated_tool_argument"],
    "bad-retrieval.js": ["bad_retrieval"],
    "ignored-error.js": ["ignored_tool_result", "final_answer_conflict"],
  };
  for (const [name, failure_types] of Object.entries(found)) {
    const run_id = project.record(example(name));
    expect(project.json(["analyze", "latest"])).toMatchObject({ run_id, failure_types });
  }
});

test("the Python example fits the schema, and is the latest run once imported", needs("python3"), () => {
  const project = new AgentProject();
  project.record(example("healthy.js"));
  const input = spawnSync("python3", [example("emit_run.py")], { encoding: "utf8" }).stdout;
  const document = JSON.parse(input);
  expect(fitsSchema(document)).toBe(true);
  expect(fitsSchema({ ...document, steps: [{ step_id: "s", type: "other" }] })).toBe(false);
  expect(schema.$defs.step.properties.type.enum).toEqual(STEP_TYPES);
  project.json(["import", "-"], { input });
  expect(project.json(["analyze", "latest"])).toMatchObject({
    run_id: document.run.run_id,
    failure_types: ["ignored_tool_result", "final_answer_conflict"],
  });
});
