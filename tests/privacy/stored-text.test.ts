import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importRuns, pruneStore } from "../../src/index.js";
import { runDocument } from "../support/agent-replay.js";
import { inputFile, Project } from "../support/project.js";
import { costing, retries, run } from "../support/run.js";

const NO_PREVIEWS = { privacy: { store_redacted_io: false } };

test("a user or session id on the root is masked in its children, whichever file holds them", async () => {
  const root = { type: "AGENT", name: "agent", userId: "marlow.quist", sessionId: "sess-ZQ81x" };
  const [head, ...children] = retries("lookup", { error: "no orders of marlow.quist (sess-ZQ81x)", cost: 1 }, { root });
  for (const files of [[[head, ...children]], [children, [head]], [[head], children]]) {
    const project = new Project();
    for (const rows of files) await project.analyze(rows);
    expect(JSON.stringify(await project.profile())).toContain("no orders of");
    expect((await project.everything()).match(/marlow|ZQ81x/)).toBeNull();
  }
});

test("with previews off no payload is kept, in an error or in an Agent Replay file", async () => {
  const project = new Project(NO_PREVIEWS);
  const step = {
    step_id: "a",
    type: "tool_call",
    name: "search",
    input: "zebra in",
    output: "zebra out",
    error: "zebra error",
  };
  const file = runDocument([step], { task: "zebra task", final_output: "zebra" });
  await project.call(importRuns, inputFile(JSON.stringify(file), "run.json"));
  const { summary } = await project.profile(retries("lookup", { error: "cannot parse 'zebra plans'" }));
  expect(summary.issues_by_kind.retry_loop).toBe(1);
  expect((await project.everything()).match(/.{0,30}zebra/)?.[0]).toBeUndefined();
});

test.each([
  ["a new pattern", { privacy: { redact: { custom_patterns: [{ name: "code", regex: "ZEBRA-\\d+" }] } } }],
  ["previews off", NO_PREVIEWS],
])("%s applies to what is stored at the next command, and names earlier outputs", async (_, config) => {
  const project = new Project();
  const path = inputFile([
    ...retries("lookup", { error: "no ZEBRA-77", input: "ZEBRA-78", cost: 1 }),
    ...run({}, (r) => r.model({ output: "It is ZEBRA-79.", metadata: { note: "ZEBRA-80" } })),
  ]);
  const before = project.json(["profile", path, "--output-dir", "earlier"]).summary;
  project.json(["store", "export", "exported"]);
  rmSync(path);
  project.configure(config);
  const { status, stderr } = project.run(["list"]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/earlier\/.*\.html.*exported/s)]);
  for (const folder of ["earlier", "exported"]) rmSync(join(project.root, folder), { recursive: true });
  expect((await project.profile()).summary).toMatchObject({
    total_cost_usd: before.total_cost_usd,
    issue_count: before.issue_count,
  });
  expect((await project.everything()).match(/.{0,30}ZEBRA-\d/)?.[0]).toBeUndefined();
});

test("pruned runs stay out when a changed setting has their file read again", async () => {
  const project = new Project();
  const path = inputFile([...costing("old", 1), ...run({ id: "new", at: 86_400 * 9 }, (r) => r.model({ cost: 2 }))]);
  await project.ingest(path);
  await project.call(pruneStore, { before: "2026-11-05" });
  project.configure({ privacy: { max_evidence_chars: 900 } });
  expect(await project.ingest(path)).toMatchObject({ file_count: 1 });
  expect((await project.profile()).summary).toMatchObject({ trace_count: 1, total_cost_usd: "2.000000000" });
});
