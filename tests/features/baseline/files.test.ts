import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { diffBaselines, ingest, saveBaseline } from "../../../src/index.js";
import { inputFile, Project } from "../../support/project.js";
import { flat, traffic } from "../../support/traffic.js";

describe("baseline files", () => {
  test("save, list and delete; the file has no trace content, and only its date changes on a second save", async () => {
    const project = new Project();
    await project.ingest(traffic({ seed: 1, runs: 30, loops: 0.5 }));
    const { path, runs } = project.json(["baseline", "save", "main"]);
    expect([path, runs]).toEqual([join(project.root, "agentprof-baselines/main.json"), 30]);
    const text = readFileSync(path, "utf8");
    expect(text).toContain("retry_loop");
    expect(text).not.toMatch(/canary|support-1-/);

    await project.use((workspace) => saveBaseline(workspace, "main"), { workers: 2 });
    const undated = (json) => ({ ...JSON.parse(json), saved_at: null });
    expect(undated(readFileSync(path, "utf8"))).toEqual(undated(text));

    writeFileSync(join(path, "../notes.json"), "{}");
    const { baselines, warnings } = project.json(["baseline", "list"]);
    expect([baselines.map(({ name }) => name), warnings.length]).toEqual([["main"], 1]);
    expect(project.run(["baseline", "save", "notes"]).stderr).toContain("is not a baseline");
    project.json(["baseline", "delete", "main"]);
    expect(project.run(["baseline", "diff", "main"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no baseline"),
    });
  });

  test("two files are compared with no store, even if made under different hash keys", async () => {
    const paths = [];
    for (const seed of [1, 2]) {
      const work = async (workspace) => {
        await ingest(workspace, [inputFile(traffic({ seed, runs: 40, loops: 0.5 }))]);
        return saveBaseline(workspace, `side-${seed}.json`);
      };
      paths.push((await new Project().use(work, { env: {} })).path);
    }
    const { fixes } = new Project().json(["baseline", "diff", ...paths]);
    expect(fixes.filter(({ kind }) => kind === "retry_loop")).toMatchObject([{ status: "same" }]);
  });

  test("the runs that a baseline was saved from are left out of the current side", async () => {
    const project = new Project();
    await project.ingest(flat(20, "job", 0.01));
    await project.use((workspace) => saveBaseline(workspace, "main"));
    const diff = () => project.use((workspace) => diffBaselines(workspace, "main"));
    expect((await diff()).notes).toEqual(["Both sides are the same runs."]);
    await project.ingest(flat(20, "job", 0.012));
    expect(await diff()).toMatchObject({ after: { runs: 20 }, metrics: { cost: { change: 0.2, verdict: "worse" } } });
  });
});
