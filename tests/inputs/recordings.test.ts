import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listRuns } from "../../src/index.js";
import { runDocument } from "../support/agent-replay.js";
import { AgentProject, agent, example } from "../support/agents.js";
import { Project } from "../support/project.js";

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
    expect((await project.call(listRuns)).runs).toMatchObject([{ status: "unknown", span_count: 2 }]);
    child.stdin.end();
    await once(child, "close");
    expect((await project.call(listRuns)).runs).toMatchObject([{ status: "ok", span_count: 3 }]);
    await project.holdingStore("read", async () => {
      expect(project.json(["show"]).spans).toHaveLength(3);
    });
  });

  test("a damaged file is skipped with one warning", async () => {
    const project = new AgentProject();
    const id = project.record(example("healthy.js"));
    await project.call(listRuns);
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

test("a model call that a fork served costs nothing, and is not unpriced", async () => {
  const step = { step_id: "a", type: "llm_call", name: "plan", metadata: { agentprof: { served: "recording" } } };
  const { audit } = await new Project().profile([runDocument([step])]);
  expect(audit.unpriced_calls).toBe(0);
});
