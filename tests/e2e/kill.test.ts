import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { writeWorkload } from "../../bench/workload.js";
import { ingest } from "../../src/index.js";
import { needs } from "../support/needs.js";
import { BIN, ENV, inputFile, jsonl, Project, REPO, stable, tempFolder } from "../support/project.js";
import { run } from "../support/run.js";

const costing = (id, cost, fields = {}) => run({ id }, (r) => r.model({ cost, ...fields }));
const CHUNK_BYTES = 2500;

describe.each(["jsonl", "json.gz", "parquet"])("an interrupted ingest of %s", (extension) => {
  const file = join(tempFolder(), `large.${extension}`);
  const earlier = inputFile(costing("earlier", 1));
  let whole: unknown;
  beforeAll(async () => {
    await writeWorkload({ shape: "dense", megabytes: 3, file });
    whole = stable(await new Project().profile([earlier, file]));
  });

  test.each(["SIGKILL", "SIGINT"])("by %s shows nothing of the file, and the next run finishes it", async (signal) => {
    const project = new Project();
    await project.profile(earlier);
    const script = `
      import { ingest, withWorkspace } from ${JSON.stringify(pathToFileURL(join(REPO, "dist/src/index.js")).href)};
      const onProgress = ({ spans }) => spans > 3200 && process.kill(process.pid, "${signal}");
      await withWorkspace({}, (workspace) => ingest(workspace, [${JSON.stringify(file)}], { chunkBytes: ${CHUNK_BYTES}, onProgress }));`;
    expect(spawnSync(process.execPath, [inputFile(script, "ingest.mjs")], { cwd: project.root, env: ENV }).signal).toBe(
      signal,
    );

    expect(project.json(["profile"]).summary).toMatchObject({ span_count: 2, total_cost_usd: "1.000000000" });
    expect(await project.sql("SELECT count(*) AS spans FROM raw_spans")).toEqual([{ spans: 2 }]);

    let reread = 0;
    const onProgress = ({ spans }) => (reread = spans);
    const summary = await project.use((workspace) =>
      ingest(workspace, [file], { chunkBytes: CHUNK_BYTES, onProgress }),
    );
    expect(summary.resumed_file_count).toBe(1);
    expect(reread).toBeLessThan(summary.span_count / 2);
    expect(stable(await project.profile([earlier, file]))).toEqual(whole);
  });
});

describe("other endings", () => {
  const file = join(tempFolder(), "large.jsonl");
  let truth: { spans: number };
  beforeAll(async () => {
    truth = await writeWorkload({ shape: "dense", megabytes: 25, file });
  });

  async function expectRecovery(project) {
    expect(project.json(["normalize"]).span_count).toBe(2);
    expect(project.json(["profile", file]).summary.span_count).toBe(truth.spans + 2);
  }

  test("a dead worker", async () => {
    const project = new Project();
    await project.profile(costing("earlier", 1));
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
    await project.profile(costing("earlier", 1));
    const blocks = Math.ceil(project.json(["store", "stats"]).bytes / 1024) + 1000;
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

test("a second process, or a second workspace in this one, is told that the store is busy", async () => {
  const project = new Project();
  await project.profile(costing("a", 1));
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
  await project.profile(costing("a", 1));
  await project.holdingStore("read", async () => {
    const [status] = await once(project.start(["top"]), "exit");
    expect(status).toBe(0);
  });
});

describe("reading again", () => {
  test("a growing folder costs only its new files", () => {
    const folder = dirname(inputFile(costing("a", 1), "a.jsonl"));
    const project = new Project();
    project.json(["profile", folder]);
    writeFileSync(join(folder, "b.jsonl"), jsonl(costing("b", 2)));
    const { ingest, summary } = project.json(["profile", folder]);
    expect(ingest).toMatchObject({ file_count: 1, unchanged_file_count: 1, span_count: 2 });
    expect(summary.total_cost_usd).toBe("3.000000000");
  });

  test("a file that was touched, or piped twice, changes nothing", async () => {
    const file = inputFile(costing("a", 1));
    const project = new Project();
    const first = stable(await project.profile(file));
    utimesSync(file, 1, 1);
    expect(stable(await project.profile(file))).toEqual(first);

    const piped = new Project();
    for (const _ of [1, 2]) expect(piped.json(["ingest", "-"], { input: readFileSync(file) }).span_count).toBe(2);
    expect(stable(await piped.profile(inputFile("")))).toEqual(first);
  });

  test("a rewritten file replaces the spans that it still has, and keeps those that it has lost", async () => {
    const file = inputFile([...costing("kept", 1), ...costing("edited", 2)]);
    const project = new Project();
    await project.profile(file);
    writeFileSync(file, jsonl([...costing("edited", 0.5), ...costing("new", 4)]));
    expect(await project.profile(file)).toMatchObject({
      summary: { total_cost_usd: "5.500000000" },
      audit: { duplicates_dropped: 0 },
    });
    writeFileSync(file, "");
    expect((await project.profile(file)).summary.total_cost_usd).toBe("5.500000000");
  });

  test("a changed privacy config is not skipped, and what it hides is gone from the file", async () => {
    const file = inputFile(costing("a", 1, { input: "the PROJECT-ORION plan", name: "PROJECT-ORION" }));
    const project = new Project({ privacy: { store_raw_io: true } });
    project.json(["ingest", file]);
    project.json(["analyze"]);
    expect(await project.everything()).toContain("ORION");

    project.configure({ privacy: { redact: { custom_patterns: [{ name: "project", regex: "PROJECT-O[A-Z]+" }] } } });
    expect(project.json(["profile", file])).toMatchObject({ ingest: { file_count: 1 }, summary: { span_count: 2 } });
    expect(await project.everything()).not.toContain("ORION");
  });

  test("--keep-bodies is not skipped, and stores each distinct message once, redacted", async () => {
    const [system, ask] = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "I am canary@example.org" },
    ];
    const file = inputFile(
      run({}, (r) => [[system], [system, ask], [system, ask]].map((input) => r.model({ input, output: null }))),
    );
    const project = new Project();
    project.json(["ingest", file]);
    expect(project.json(["ingest", file, "--keep-bodies"]).file_count).toBe(1);
    const bodies = await project.sql("SELECT body FROM bodies ORDER BY body");
    expect(bodies.map(({ body }) => JSON.parse(body))).toEqual([[], system, { ...ask, content: "I am [EMAIL]" }]);
  });
});
