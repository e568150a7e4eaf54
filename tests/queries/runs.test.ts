import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import Sqlite from "libsql";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { analyzeRun } from "../../src/index.js";
import { inputFile, Project, REPO, SAMPLES, tempFolder } from "../support/project.js";
import { run } from "../support/run.js";

const sample = (name) => join(REPO, "fixtures/agent-replay", `${name}.json`);
const load = (name) => JSON.parse(readFileSync(sample(name), "utf8"));
const README = load("readme-support-agent");
const recorded = (steps, fields = {}) => ({ run: { run_id: "run_1", agent_name: "a", ...fields }, steps });

describe("one run", () => {
  const project = new Project();
  beforeAll(() => {
    project.json(["import", sample("readme-support-agent")]);
    project.json(["import", "-"], { input: readFileSync(sample("excessive_retry.fail")) });
  });

  test("latest is the run just imported, though another is newer, and a loop is folded into its retries", () => {
    const { run_id, failure_types, findings } = project.json(["analyze", "latest"]);
    expect([run_id, failure_types]).toEqual([load("excessive_retry.fail").run.run_id, ["excessive_retry"]]);
    expect(findings[0].evidence.retry_loop).toHaveLength(1);
  });

  test("analyze keeps Agent Replay's keys, and puts a consequence under its cause", () => {
    const report = JSON.parse(project.run(["analyze", README.run.run_id.slice(0, 7), "-f", "JSON"]).stdout);
    expect(Object.keys(report).slice(0, 7)).toEqual([
      "run_id",
      "success",
      "failure_types",
      "severity",
      "suggested_replay_step",
      "confidence",
      "findings",
    ]);
    expect(Object.keys(report.findings[0]).slice(0, 7)).toEqual([
      "failure_type",
      "detector",
      "message",
      "step_id",
      "evidence",
      "confidence",
      "severity",
    ]);
    expect(report).toMatchObject({ success: false, severity: "high", suggested_replay_step: "tool_call_1" });
    expect(report.findings.map(({ failure_type, caused_by }) => [failure_type, caused_by?.failure_type])).toEqual([
      ["ignored_tool_result", undefined],
      ["final_answer_conflict", "ignored_tool_result"],
    ]);
  });

  test("an unknown or ambiguous run is an error", () => {
    expect(project.run(["show", "nothing"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no run nothing"),
    });
    expect(project.run(["show", "run_"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("More than one"),
    });
  });

  test("list, show, replay and stats", () => {
    const agents = (...args) => project.json(["list", ...args]).runs.map(({ agent_name }) => agent_name);
    expect([
      agents(),
      agents("--sort", "cost"),
      agents("-n", "1"),
      agents("--status", "failed"),
      agents("--kind", "ignored_tool_result"),
    ]).toEqual([
      ["support-agent", "billing-agent"],
      ["billing-agent", "support-agent"],
      ["support-agent"],
      ["billing-agent"],
      ["support-agent"],
    ]);
    expect(project.run(["show", README.run.run_id]).stdout).toMatch(
      /├ ticketing\.update tool tool_call_1\n.*\n.*error 409.*\n.*▲ ignored_tool_result/,
    );
    expect(project.run(["replay", README.run.run_id]).stdout).toMatch(
      /\[1\/2\] ticketing\.update[\s\S]*Replayed 2 steps/,
    );
    expect(JSON.parse(project.run(["stats", "--format", "json"]).stdout)).toMatchObject({
      total_runs: 2,
      successful_runs: 0,
      failure_type_counts: { excessive_retry: 1 },
    });
    for (const command of ["list", "show", "replay"]) {
      expect(
        project
          .run([command])
          .stdout.split("\n")
          .filter((line) => line.length > 80),
      ).toEqual([]);
    }
  });

  test("a taken id refuses the whole file, unless --overwrite replaces the run", () => {
    const file = inputFile(
      JSON.stringify([load("bad_retrieval.fail"), { ...README, steps: README.steps.slice(1) }]),
      "runs.json",
    );
    expect(project.run(["import", file])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("already exists"),
    });
    expect(project.json(["list"]).runs).toHaveLength(2);
    project.json(["import", file, "--overwrite"]);
    expect(project.json(["show", README.run.run_id]).spans).toHaveLength(2);
  });
});

test("export, import and export again give the same bytes, with Python's spellings intact", () => {
  const payload = '{"2":1.0,"1":12345678901234567890,"nan":NaN,"small":1e-07,"text":"caf\\u00e9 \\"1.0\\""}';
  const document = `{"run":{"run_id":"r","agent_name":"a","cost_usd":2,"extra":1,"started_at":"2026-01-01T00:00:00.123456Z"},"steps":[{"step_id":"s","type":"tool_call","input":${payload}},{"step_id":"s","type":"memory_read"}]}`;
  const exported = [document, null].reduce((input) => {
    const project = new Project();
    project.json(["import", "-"], { input });
    const { stdout } = project.run(["export"]);
    if (input !== document) expect(stdout).toBe(input);
    return stdout;
  }, document);
  expect(exported.replace(/\n */g, "").replaceAll('": ', '":')).toContain(payload);
  expect(exported).toMatch(/"cost_usd": 2\.0,[\s\S]*"metadata": \{\s*"extra": 1/);
});

test("a Langfuse trace exports as JSON and as OTLP, and both import with its totals", () => {
  const project = new Project();
  const { summary } = project.json(["profile", join(SAMPLES, "ui-events.jsonl"), "--keep-bodies"]);
  for (const format of ["json", "otlp"]) {
    const again = new Project().json([
      "profile",
      inputFile(project.run(["export", "--format", format]).stdout, "run.json"),
    ]).summary;
    expect(again, format).toMatchObject({
      span_count: 6,
      error_count: 2,
      tokens: summary.tokens,
      total_cost_usd: summary.total_cost_usd,
    });
  }
});

test("a SQLite store is imported while its writer holds rows in the WAL, and is left as it was", () => {
  const path = join(tempFolder(), "traces ?.db");
  const database = new Sqlite(path);
  onTestFinished(() => void database.close());
  const columns = (row) => Object.keys(row).join(", ");
  const insert = (table, row) =>
    database
      .prepare(`INSERT INTO ${table} (${columns(row)}) VALUES (${Object.keys(row).map(() => "?")})`)
      .run(Object.values(row).map((value) => (value && typeof value === "object" ? JSON.stringify(value) : value)));
  database.exec(
    `PRAGMA journal_mode = WAL; CREATE TABLE runs (${columns(README.run)}); CREATE TABLE steps (id INTEGER PRIMARY KEY, ${columns(README.steps[0])})`,
  );
  insert("runs", README.run);
  for (const step of README.steps) insert("steps", step);
  const before = [path, `${path}-wal`].map((file) => statSync(file).size);
  expect(before[1]).toBeGreaterThan(0);

  const project = new Project();
  expect(project.json(["import", path]).run_count).toBe(1);
  expect(JSON.parse(project.run(["export"]).stdout)).toEqual(README);
  expect([path, `${path}-wal`].map((file) => statSync(file).size)).toEqual(before);
  expect(project.run(["import", path]).stderr).toMatch(/traces \?\.db: the run .* already exists/);
});

describe("bodies", () => {
  const input = {
    "x-api-key": "k-123456",
    max_tokens: 5,
    className: "c",
    internalNote: "plans",
    text: "mail a@example.org",
  };
  const file = () =>
    inputFile(
      JSON.stringify(
        recorded(
          [1, 2, 3].map((n) => ({ step_id: `t${n}`, type: "tool_call", name: "get", input, output: n })),
          { task: "ask b@example.org" },
        ),
      ),
    );

  test("sanitize scrubs what was stored raw, under an ignore file written later", () => {
    const project = new Project({ privacy: { store_raw_io: true } });
    project.json(["import", file()]);
    writeFileSync(join(project.root, ".agent-replayignore"), "# private\n\nINTERNAL*\n");
    const { run: header, steps } = JSON.parse(project.run(["sanitize", "latest"]).stdout);
    expect(header.task).toBe("ask [EMAIL]");
    expect(steps[0].input).toEqual({
      ...input,
      "x-api-key": "[SECRET]",
      internalNote: "«redacted»",
      text: "mail [EMAIL]",
    });
    expect(JSON.parse(project.run(["export"]).stdout).steps[0].input.text).toBe(input.text);
  });

  test("the ignore file applies at import, to previews too", async () => {
    const project = new Project();
    writeFileSync(join(project.root, ".agent-replayignore"), "internal[m-n]ote\r\ntype\r\n");
    project.json(["import", file()]);
    expect(await project.everything()).not.toContain("plans");
    expect(JSON.parse(project.run(["export"]).stdout).steps[0].type).toBe("tool_call");
  });

  test.each([{ AGENT_REPLAY_METADATA_ONLY: " Yes " }, { AGENT_REPLAY_CAPTURE_BODIES: "0" }])(
    "%j drops them, and the placeholders are not a loop",
    async (env) => {
      const project = new Project();
      project.json(["import", file()], { env });
      const exported = project.run(["export"]).stdout;
      expect(JSON.parse(exported).steps[0]).toMatchObject({ input: { _redacted: "metadata_only" }, state_after: null });
      expect(await project.everything()).not.toContain("plans");
      expect(new Project().json(["profile", inputFile(exported)]).summary.issue_count).toBe(0);
    },
  );
});

test("a transcript becomes calls that remember their message, beside runs that have a clock", () => {
  const call = (id) => ({
    role: "assistant",
    tool_calls: [{ id: "same", function: { name: "get_order", arguments: JSON.stringify({ order_id: id }) } }],
  });
  const result = (content) => ({ role: "tool", tool_call_id: "same", content });
  const messages = [
    { role: "user", content: "Where is A-1001?" },
    call("A-1001"),
    result("shipped"),
    call("B-2002"),
    result("Error: order not found"),
    { role: "assistant", content: "It has shipped." },
  ];
  const project = new Project();
  const { summary } = project.json([
    "profile",
    inputFile([
      { id: "chat", model: "gpt-4.1", usage: { prompt_tokens: 1000, completion_tokens: 0 }, messages },
      ...run({}, () => {}),
    ]),
  ]);
  expect(summary).toMatchObject({ first_seen: "2026-11-02T09:00:00.000Z", total_cost_usd: "0.002000000" });
  const { spans, diagnosis } = project.json(["show", "chat"]);
  expect(spans.map(({ kind, message_index, error }) => [kind, message_index, error !== null])).toEqual([
    ["agent", null, false],
    ["model", 1, false],
    ["tool", 1, false],
    ["model", 3, false],
    ["tool", 3, true],
    ["model", 5, false],
  ]);
  expect(diagnosis.findings).toMatchObject([{ failure_type: "hallucinated_tool_argument", message_index: 3 }]);
});

test("plugins run in the workers, and one that throws is named while the others finish", () => {
  const project = new Project();
  const plugin = (name, source) => writeFileSync(join(project.root, name), source);
  plugin(
    "good.mjs",
    `import { isMainThread } from "node:worker_threads";
    export default { name: "closes_tickets", detect: (run, steps) => steps.filter((step) => step.kind === "tool" && step.input_preview.includes("closed"))
      .map(({ step_id }) => ({ step_id, message: "Closed a ticket.", confidence: 7, evidence: { isMainThread } })) };`,
  );
  plugin("bad.mjs", 'export default function explodes() { throw new Error("oops"); }');
  plugin("broken.mjs", "export default {");
  project.json(["import", sample("readme-support-agent")]);

  const { findings, warnings } = project.json([
    "analyze",
    "latest",
    "--plugin",
    "bad.mjs",
    "--plugin",
    "./good.mjs",
    "--plugin",
    "broken.mjs",
  ]);
  expect(findings.find(({ detector }) => detector === "closes_tickets")).toMatchObject({
    step_id: "tool_call_1",
    confidence: 1,
    evidence: { isMainThread: false },
  });
  expect(warnings).toEqual([
    expect.stringMatching(/explodes in bad\.mjs failed: oops/),
    expect.stringMatching(/broken\.mjs could not be loaded/),
  ]);
  expect(project.json(["analyze", "latest"]).findings).toHaveLength(2);

  project.configure({ analyzers: { plugins: { modules: ["good.mjs"] } } });
  expect(project.json(["profile"]).fixes.map(({ kind }) => kind)).toContain("closes_tickets");
  plugin("good.mjs", "export default () => [];");
  expect(project.json(["profile"]).summary.issue_count).toBe(2);
});

describe("the LLM-assisted detectors", () => {
  const project = new Project({ privacy: { store_raw_io: true } });
  const steps = Array.from({ length: 200 }, (_, n) => ({
    step_id: `t${n}`,
    type: "tool_call",
    name: "send",
    input: { n, to: "canary@example.org" },
  }));
  beforeAll(() => void project.json(["import", inputFile(JSON.stringify(recorded(steps)))]));

  async function ask(respond, ...args) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ url: request.url, key: request.headers.authorization, ...JSON.parse(await text(request)) });
      respond(response);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const url = `http://127.0.0.1:${server.address().port}/v1`;
    const child = project.start(["analyze", "latest", "--json", "--llm-url", url, "--llm-model", "m", ...args], {
      env: { AGENTPROF_LLM_API_KEY: "k" },
    });
    const result = JSON.parse(await text(child.stdout));
    server.close();
    return { requests, result };
  }
  const says = (content) => (response) =>
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content } }] }));

  test("send only the redacted text that --dry-run shows, with the run's ending, and check the reply", async () => {
    const reply = [
      { failure_type: "loop_detected", step_id: "t199", confidence: 3, reason: "Repeats." },
      { failure_type: "bad_mood" },
      { failure_type: "loop_detected", step_id: "t999" },
    ];
    const { requests, result } = await ask(says(`Sure:\n\`\`\`json\n${JSON.stringify(reply)}\n\`\`\``));
    const dryRun = await ask(says(""), "--dry-run");
    expect(dryRun.requests).toEqual([]);
    expect(requests).toEqual(
      dryRun.result.prompts.map(({ prompt }) => ({
        url: "/v1/chat/completions",
        key: "Bearer k",
        model: "m",
        messages: [{ role: "user", content: prompt }],
      })),
    );
    expect(requests[0].messages[0].content).toMatch(/"t0"[\s\S]*steps left out[\s\S]*"t199"/);
    expect(JSON.stringify(requests)).not.toContain("canary");
    expect(result.findings).toMatchObject(
      ["llm_failure_classifier", "llm_root_cause"].map((detector) => ({ detector, step_id: "t199", confidence: 1 })),
    );
    expect(result.warnings[0]).toContain("2 finding(s) with an unknown type or step");
  });

  test.each([
    ["an error", (response) => response.writeHead(500).end(), /answered 500/],
    ["a redirect", (response) => response.writeHead(307, { location: "/elsewhere" }).end(), /answered 307/],
    ["prose", says("Looks fine to me."), /holds no JSON/],
  ])("report %s", async (_, respond, warning) => {
    const { requests, result } = await ask(respond, "--llm-detector", "llm_root_cause");
    expect([requests.length, result.findings, result.warnings]).toEqual([1, [], [expect.stringMatching(warning)]]);
  });

  test("take any client function in the library", async () => {
    const llm = () => '{"failure_type": "unsafe_write_action", "step_id": "t3", "root_cause": "Mailed everyone."}';
    const { root_cause } = await project.use((workspace) =>
      analyzeRun(workspace, "latest", { llm, llmDetectors: ["llm_root_cause"] }),
    );
    expect(root_cause).toMatchObject({ message: "Mailed everyone.", confidence: 0.5 });
  });
});
