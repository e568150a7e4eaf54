import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { top } from "../../../src/index.js";
import { finished, inputFile, jsonl, Project, tempFolder } from "../../support/project.js";
import { costing } from "../../support/run.js";

test("a command waits its turn and says so, and gives up after the stated time", async () => {
  const project = new Project();
  await project.analyze(costing("a", 1));
  let waiting: Promise<unknown>;
  await project.holdingStore("write", async () => {
    const child = project.start(["ingest", inputFile(costing("b", 1))]);
    waiting = once(child, "exit");
    expect(String((await once(child.stderr, "data"))[0])).toMatch(/Waiting.*10 min/s);
    const refused = await finished(project.start(["store", "stats", "--wait", "0"]));
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("store is busy") });
    await expect(project.use((other) => top(other, {}), { waitSeconds: 0.1 })).rejects.toMatchObject({
      code: "store_busy",
    });
  });
  expect(await waiting).toEqual([0, null]);
  expect(Number((await project.profile()).summary.total_cost_usd)).toBe(2);
});

test("readers share the store", async () => {
  const project = new Project();
  await project.analyze(costing("a", 1));
  await project.holdingStore("read", async () => {
    expect((await finished(project.start(["top", "--wait", "0"]))).status).toBe(0);
  });
});

test("twenty mixed commands at once all succeed, with the totals of running them in turn", async () => {
  const project = new Project();
  await project.ingest(costing("first", 100));
  const others = [
    ["top"],
    ["list"],
    ["analyze"],
    ["profile"],
    ["store", "stats"],
    ["sql", "SELECT 1"],
    ["show", "first"],
  ];
  const commands = Array.from({ length: 20 }, (_, at) =>
    at % 3 === 0 ? ["ingest", inputFile(costing(`run-${at}`, at + 1))] : others[at % others.length],
  );
  const results = await Promise.all(commands.map((args) => finished(project.start(args))));
  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  expect((await project.profile()).summary).toMatchObject({ trace_count: 8, total_cost_usd: "170.000000000" });
});

test("several commands may create the store at once", async () => {
  const project = new Project();
  const results = await Promise.all(
    [1, 2, 4].map((cost) => finished(project.start(["ingest", inputFile(costing(`r${cost}`, cost))]))),
  );
  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  expect(Number((await project.profile()).summary.total_cost_usd)).toBe(7);
});

test("a reader behind a slow pipe does not hold the store", async () => {
  const project = new Project();
  await project.analyze(costing("a", 1));
  const reader = project.start(["sql", "SELECT i, repeat('x', 50) AS x FROM range(50000) t(i)", "--csv"]);
  await once(reader.stdout, "readable");
  const ingested = await finished(project.start(["ingest", inputFile(costing("b", 1)), "--wait", "60"]));
  expect(ingested.status).toBe(0);
  const lines = (await finished(reader)).stdout.trimEnd().split(/\r?\n/).slice(1);
  expect(lines.map((line) => Number.parseInt(line, 10))).toEqual([...Array(50_000).keys()]);
});

test.each(["what?", "a?b=c#d", "it's [1]*"])("a folder may be named %s", async (name) => {
  const project = new Project();
  const parent = project.root;
  project.root = join(parent, name);
  mkdirSync(project.root);
  await project.ingest(costing("a", 1));
  expect(Number((await project.profile(costing("b", 2))).summary.total_cost_usd)).toBe(3);
  expect(readdirSync(parent)).toEqual([name]);
});

test("a store that cannot be made is named, and check needs none", () => {
  const project = new Project();
  // Permissions would not stop root.
  writeFileSync(join(project.root, ".agentprof"), "");
  chmodSync(project.root, 0o555);
  const path = inputFile(costing("a", 1));
  const { status, stderr } = project.run(["ingest", path]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(".agentprof")]);
  expect(stderr).not.toContain("Unexpected");
  expect(project.run(["check", path, "--fail-on", "retry_loop"]).status).toBe(0);
  chmodSync(project.root, 0o755);
});

test("Ctrl-C during check leaves no temporary store", async () => {
  const [project, TMPDIR] = [new Project(), tempFolder()];
  const child = project.start(["check", "-", "--fail-on", "retry_loop"], { env: { TMPDIR } });
  child.stdin.write(jsonl(costing("a", 1)));
  const stores = () => readdirSync(TMPDIR, { recursive: true }).filter((name) => name.endsWith(".duckdb"));
  await expect.poll(stores, { timeout: 60_000 }).not.toEqual([]);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect([stores(), readdirSync(project.root)]).toEqual([[], []]);
});
