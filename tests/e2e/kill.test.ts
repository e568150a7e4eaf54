import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { writeWorkload } from "../../bench/workload.js";
import { ingest, normalize } from "../../src/index.js";
import { ENV, inputFile, Project, REPO, stable, tempFolder } from "../support/project.js";
import { costing } from "../support/run.js";

/** An ingest commits after every 256 chunks' worth of bytes, so with small chunks a small file has several commits. */
const CHUNK_BYTES = 250;

describe.each(["jsonl", "json.gz", "parquet"])("an interrupted ingest of %s", (extension) => {
  const file = join(tempFolder(), `large.${extension}`);
  const earlier = inputFile(costing("earlier", 1));
  const before = new Project();
  let whole;
  beforeAll(async () => {
    await writeWorkload({ shape: "dense", megabytes: 0.3, file });
    whole = stable(await new Project().profile([earlier, file]));
    await before.analyze(earlier);
  });

  test.each(["SIGKILL", "SIGINT"])("by %s shows nothing of the file, and the next run finishes it", async (signal) => {
    const project = before.copy();
    const script = `
      import { ingest, withWorkspace } from ${JSON.stringify(pathToFileURL(join(REPO, "dist/src/index.js")).href)};
      const onProgress = ({ spans }) => spans > 320 && process.kill(process.pid, "${signal}");
      await withWorkspace({}, (workspace) => ingest(workspace, [${JSON.stringify(file)}], { chunkBytes: ${CHUNK_BYTES}, onProgress }));`;
    expect(spawnSync(process.execPath, [inputFile(script, "ingest.mjs")], { cwd: project.root, env: ENV }).signal).toBe(
      signal,
    );

    expect(await project.call(normalize)).toMatchObject({ span_count: 2, total_cost_usd: "1.000000000" });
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
