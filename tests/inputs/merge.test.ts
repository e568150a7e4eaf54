import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { generateFleet } from "../../src/demo/gallery/fleet.js";
import { exportStore, profile, pruneStore } from "../../src/index.js";
import { parquetFiles } from "../../src/sinks/parquet.js";
import { isStoreExport, mergeStoreExport } from "../../src/stages/merge/index.js";
import { inputFile, Project, stable, tempFolder } from "../support/project.js";
import { run } from "../support/run.js";

const DAY = 86_400;
const fleet = [...generateFleet({ runs: 60 }).rows];

async function exported(project, folder = tempFolder()) {
  await project.use((workspace) => exportStore(workspace, folder));
  return folder;
}

async function holding(input, options = {}) {
  const project = new Project();
  await project.profile(input, options);
  return project;
}

const merge = (project, folder, options = {}) =>
  project.use((workspace) => mergeStoreExport(workspace, folder), options);
const prune = (project, options) => project.use((workspace) => pruneStore(workspace, options));
const reportOf = async (project) => stable((await project.use((workspace) => profile(workspace, []))).report);
const count = async (project, table) => (await project.sql(`SELECT count(*) AS n FROM ${table}`))[0].n;
const chat = (id, day) => run({ id, at: day * DAY }, (trace) => trace.model({ input: `words of ${id}`, cost: 0.01 }));

describe("export and merge", () => {
  let whole = null;
  const halves = [];
  beforeAll(async () => {
    whole = stable(await new Project().profile(fleet));
    // Alternate rows, so that every trace straddles the halves.
    for (const half of [0, 1]) halves.push(await exported(await holding(fleet.filter((_, at) => at % 2 === half))));
  });

  test("two halves merged give the report of the whole, and merging again changes nothing", async () => {
    const project = new Project();
    const results = [await merge(project, halves[1]), await merge(project, halves[0])];
    expect(results[0].spans + results[1].spans).toBe(fleet.length);
    expect(whole.summary.fix_count).toBeGreaterThan(3);
    expect(await reportOf(project)).toEqual(whole);

    for (const folder of [...halves, await exported(project)])
      expect(await merge(project, folder)).toEqual({ spans: 0, bytes: 0, unchanged: true });
    expect(await count(project, "imported_spans")).toBe(fleet.length);
  });

  test("tables are partitioned by day, and hold no folder names", async () => {
    const input = inputFile([...chat("a", 0), ...chat("b", 1)], "private-folder/export.jsonl");
    const project = await holding(input);
    const { path, tables } = project.json(["store", "export", "out"]);
    expect(isStoreExport(path)).toBe(true);
    expect(tables).toMatchObject({ normalized_spans: 4, imported_spans: 4, normalized_traces: 2 });
    expect(readdirSync(join(path, "normalized_spans"))).toEqual(["day=2026-11-02", "day=2026-11-03"]);
    const [row] = await project.sql(`SELECT path FROM '${path}/imports/*.parquet'`);
    expect(row.path).toMatch(/^export:\w+\/export\.jsonl$/);
    expect((await merge(project, path)).unchanged).toBe(true);
  });

  test("a later export adds only what is new, and a fuller one restores what a pruned one lacked", async () => {
    const source = await holding([...chat("old", 0), ...chat("new", 5)], { keepBodies: true });
    const full = await exported(source);
    await prune(source, { before: "2026-11-04" });
    const folder = await exported(source);
    const target = new Project();
    expect((await merge(target, folder)).spans).toBe(2);
    await source.profile(chat("newest", 6));
    expect((await merge(target, await exported(source, folder))).spans).toBe(2);
    await merge(target, full);
    expect(await count(target, "imported_spans")).toBe(6);
    expect(await target.sql("SELECT body FROM bodies WHERE body LIKE '%words of%' ORDER BY body")).toHaveLength(2);
  });

  test("another hash key, or none, is refused", async () => {
    for (const env of [{ AGENTPROF_HASH_SALT: "some other key entirely" }, {}])
      await expect(merge(new Project(), halves[0], { env })).rejects.toThrow(/made with another hash key/);
  });

  test("profile takes exports as it takes files", () => {
    const { summary } = new Project().json(["profile", ...halves]);
    expect(summary).toMatchObject({ span_count: fleet.length, total_cost_usd: whole.summary.total_cost_usd });
  });

  test.each([
    ["a missing file", (file) => rmSync(file), /rows where 4 were exported/],
    ["a file cut short", (file) => truncateSync(file, 100), /damaged/],
    ["a file with damaged pages", (file) => writeFileSync(file, readFileSync(file).fill(255, 4, 400)), /damaged/],
  ])("%s merges nothing", async (_, spoil, message) => {
    const folder = await exported(await holding([...chat("a", 0), ...chat("b", 1)]));
    spoil(parquetFiles(join(folder, "imported_spans"))[1]);
    const project = new Project();
    await expect(merge(project, folder)).rejects.toThrow(message);
    expect([await count(project, "imports"), await count(project, "imported_spans")]).toEqual([0, 0]);
  });

  test("a newer format and a folder in use are refused", async () => {
    const folder = join(inputFile('{"version": 99}', "agentprof-export.json"), "..");
    await expect(merge(new Project(), folder)).rejects.toThrow(/newer agentprof/);
    const taken = join(inputFile("mine", "notes.txt"), "..");
    await expect(exported(new Project(), taken)).rejects.toThrow(/is in use/);
  });
});

describe("prune", () => {
  test("leaves the report that the remaining runs would give", async () => {
    const starts = new Map();
    for (const { traceId, startTime } of fleet) if (!(starts.get(traceId) < startTime)) starts.set(traceId, startTime);
    const before = [...starts.values()].sort()[starts.size >> 1];
    const kept = fleet.filter(({ traceId }) => starts.get(traceId) >= before);
    const project = await holding(fleet);
    expect((await prune(project, { before })).span_count).toBe(fleet.length - kept.length);
    expect(await reportOf(project)).toEqual(stable(await new Project().profile(kept)));
  });

  test("erases the runs from the file, and an unchanged file does not bring them back", async () => {
    const input = inputFile([...chat("doomed-run", 0), ...chat("kept-run", 5)]);
    const project = await holding(input, { keepBodies: true });
    expect(project.json(["store", "prune", "--before", "2026-11-04", "--dry-run"]).trace_count).toBe(1);
    expect(await project.everything()).toContain("words of doomed-run");

    const result = project.json(["store", "prune", "--before", "2026-11-04"]);
    expect(result).toMatchObject({ trace_count: 1, span_count: 2 });
    expect(result.report_files).toHaveLength(3);
    for (const file of result.report_files) rmSync(file);
    expect(await count(project, "reports")).toBe(0);
    await project.profile(input, { keepBodies: true });
    const left = await project.everything();
    expect(left).not.toContain("doomed-run");
    expect(left).toContain("words of kept-run");
  });

  test("keeps runs with no clock unless asked", async () => {
    const messages = [
      { role: "user", content: "Hello" },
      { role: "assistant", content: "Hi" },
    ];
    const project = await holding([{ messages }]);
    expect(await prune(project, { before: "1d" })).toMatchObject({ trace_count: 0, undated_trace_count: 1 });
    expect(await prune(project, { before: "1d", undated: true })).toMatchObject({ trace_count: 1 });
    expect(await count(project, "imported_spans")).toBe(0);
  });
});
