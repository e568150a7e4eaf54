import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { analyzeRun } from "../../../src/index.js";
import { runDocument } from "../../support/agent-replay.js";
import { inputFile, Project } from "../../support/project.js";

describe("the LLM-assisted detectors", () => {
  const project = new Project({ privacy: { store_raw_io: true } });
  const steps = Array.from({ length: 200 }, (_, n) => ({
    step_id: `t${n}`,
    type: "tool_call",
    name: "send",
    input: { n, to: "canary@example.org" },
  }));
  beforeAll(() => void project.json(["import", inputFile(JSON.stringify(runDocument(steps)))]));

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
