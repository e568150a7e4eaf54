import { once } from "node:events";
import { expect, test } from "vitest";
import { inputFile, Project } from "../../support/project.js";
import { costing } from "../../support/run.js";

test("a second process, or a second workspace in this one, is told that the store is busy", async () => {
  const project = new Project();
  await project.analyze(costing("a", 1));
  await project.holdingStore("write", async () => {
    for (const args of [
      ["store", "stats"],
      ["ingest", inputFile(costing("b", 1))],
    ]) {
      expect(project.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("store is busy") });
    }
    await expect(project.sql("SELECT 1")).rejects.toMatchObject({ code: "store_busy" });
  });
});

test("readers share the store", async () => {
  const project = new Project();
  await project.analyze(costing("a", 1));
  await project.holdingStore("read", async () => {
    const [status] = await once(project.start(["top"]), "exit");
    expect(status).toBe(0);
  });
});
