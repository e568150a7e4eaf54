import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importRuns, trust } from "../../../src/index.js";
import { sample } from "../../support/agent-replay.js";
import { Project } from "../../support/project.js";

test("plugins run in the workers, and one that throws is named while the others finish", async () => {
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
  await project.call(importRuns, sample("readme-support-agent"));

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
  await project.call(trust);
  expect(project.json(["profile"]).fixes.map(({ kind }) => kind)).toContain("closes_tickets");
  plugin("good.mjs", "export default () => [];");
  await project.call(trust);
  expect(project.json(["profile"]).summary.issue_count).toBe(2);
});
