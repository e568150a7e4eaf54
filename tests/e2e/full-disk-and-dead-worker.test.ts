import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { writeWorkload } from "../../bench/workload.js";
import { normalize, storeStats } from "../../src/index.js";
import { needs } from "../support/needs.js";
import { BIN, ENV, inputFile, Project, tempFolder } from "../support/project.js";
import { costing } from "../support/run.js";

describe("other endings", () => {
  const file = join(tempFolder(), "large.jsonl");
  let truth: { spans: number };
  beforeAll(async () => {
    truth = await writeWorkload({ shape: "dense", megabytes: 3, file });
  });

  async function expectRecovery(project) {
    expect((await project.call(normalize)).span_count).toBe(2);
    expect((await project.profile(file)).summary.span_count).toBe(truth.spans + 2);
  }

  test("a dead worker", async () => {
    const project = new Project();
    await project.analyze(costing("earlier", 1));
    const dies = inputFile(
      'if (!require("node:worker_threads").isMainThread) JSON.parse = () => process.exit(1);',
      "die.cjs",
    );
    const { status, stderr } = project.run(["ingest", file], { env: { NODE_OPTIONS: `--require ${dies}` } });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: A worker stopped unexpectedly[^\n]*\n$/)]);
    await expectRecovery(project);
  });

  test("a full disk", needs("bash"), async () => {
    const project = new Project();
    await project.analyze(costing("earlier", 1));
    const blocks = Math.ceil((await project.call(storeStats)).bytes / 1024) + 100;
    const limited = `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`;
    const options = { cwd: project.root, encoding: "utf8", env: ENV };
    const { status, stderr } = spawnSync(
      "bash",
      ["--norc", "-c", limited, "-", process.execPath, BIN, "ingest", file],
      options,
    );
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: The disk is full[^\n]*\n$/)]);
    await expectRecovery(project);
  });
});
