import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { generateFleet } from "../../src/demo/gallery/fleet.js";
import { analyze, ingest, pull, sql, streamSql, top } from "../../src/index.js";
import { ENV, inputFile, jsonl, Project } from "../support/project.js";
import { run } from "../support/run.js";

const REASON = new Error("stopped by the caller");
const runs = (count) =>
  Array.from({ length: count }, (_, at) => run({ id: `run-${at}` }, (r) => r.model({ cost: 0.01 }))).flat();

test("an ingest stops, shows nothing of its file, and resumes to the same totals", async () => {
  const file = inputFile(runs(1500));
  await new Project().use(async (workspace) => {
    const controller = new AbortController();
    const options = { chunkBytes: 4096, commitSeconds: 0 };
    const onProgress = ({ spans }) => spans > 500 && controller.abort(REASON);
    await expect(ingest(workspace, [file], { ...options, onProgress, signal: controller.signal })).rejects.toBe(REASON);
    expect((await top(workspace)).rows).toEqual([]);
    expect(await ingest(workspace, [file], options)).toMatchObject({ resumed_file_count: 1, span_count: 3000 });
    expect((await top(workspace)).total_cost_usd).toBe("15.000000000");
  });
});

test("an ingest stops while its stream is silent", async () => {
  const controller = new AbortController();
  async function* stdin() {
    yield jsonl(runs(1));
    controller.abort(REASON);
    await new Promise(() => {});
  }
  await new Project().use(async (workspace) => {
    await expect(ingest(workspace, ["-"], { stdin: stdin(), signal: controller.signal })).rejects.toBe(REASON);
    expect((await ingest(workspace, [inputFile(runs(2))])).span_count).toBe(4);
  });
});

test("an analysis that is stopped between its passes leaves nothing half done", async () => {
  const project = new Project();
  await project.ingest([...generateFleet().rows].slice(0, 1500));
  const expected = await project.copy().call(analyze);
  const controller = new AbortController();
  const logger = { debug: () => controller.abort(REASON) };
  await project.use(
    async (workspace) => {
      await expect(analyze(workspace, undefined, { signal: controller.signal })).rejects.toBe(REASON);
      expect(await analyze(workspace)).toEqual(expected);
    },
    { logger },
  );
});

test("a query that would never end is interrupted", async () => {
  const project = new Project();
  await project.analyze(runs(1));
  await project.use(async (workspace) => {
    await sql(workspace, "SELECT 1");
    const endless = "SELECT sum(hash(a)) FROM range(1000000000000000) numbers(a)";
    await expect(sql(workspace, endless, { signal: AbortSignal.timeout(100) })).rejects.toHaveProperty(
      "name",
      "TimeoutError",
    );
    const own = workspace.store.read({ signal: AbortSignal.timeout(100) }, ({ db }) => db.one(endless));
    await expect(own).rejects.toHaveProperty("name", "TimeoutError");
    expect(await sql(workspace, "SELECT 1 AS one")).toEqual([{ one: 1 }]);
  });
});

test("a call that is waiting for its turn gives up, and lets those behind it go", async () => {
  const project = new Project();
  await project.analyze(runs(1));
  await project.use((workspace) =>
    streamSql(workspace, "SELECT 1", async () => {
      const controller = new AbortController();
      const waiting = ingest(workspace, [inputFile(runs(3))], { signal: controller.signal });
      const behind = top(workspace);
      controller.abort(REASON);
      await expect(waiting).rejects.toBe(REASON);
      expect((await behind).total_cost_usd).toBe("0.010000000");
    }),
  );
});

test("a pull stops while its server is silent", async () => {
  const controller = new AbortController();
  const server = createServer(() => controller.abort(REASON)).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const env = { ...ENV, PHOENIX_HOST: `http://127.0.0.1:${server.address().port}` };
    const pulling = new Project().use((workspace) => pull(workspace, "phoenix", { signal: controller.signal }), {
      env,
    });
    await expect(pulling).rejects.toBe(REASON);
  } finally {
    server.closeAllConnections();
    server.close();
  }
});
