import { beforeAll, expect, test } from "vitest";
import { FLEET_CONTRACTS, generateFleet } from "../../src/demo/gallery/fleet.js";
import {
  analyze,
  diffBaselines,
  exportSpeedscope,
  generateReport,
  ingest,
  listRuns,
  sql,
  streamSql,
  top,
  whatIf,
} from "../../src/index.js";
import { trace } from "../../src/record/index.js";
import { inputFile, Project, stable } from "../support/project.js";
import { run } from "../support/run.js";

const CONFIG = { analyzers: { spec_violations: { contracts: FLEET_CONTRACTS } } };

let gallery;
let agents;
let days;

beforeAll(async () => {
  gallery = new Project(CONFIG);
  await gallery.ingest([...generateFleet().rows]);
  agents = (await gallery.copy().call(top, { by: "agent" })).rows.map(({ key }) => key);
  days = (await gallery.copy().call(top, { by: "day" })).rows.map(({ key }) => key);
});

async function inTurn(workspace, calls) {
  const answers = [];
  for (const call of calls) answers.push(await call(workspace));
  return answers;
}

const atOnce = (workspace, calls) => Promise.all(calls.map((call) => call(workspace)));

const failing = (id, attempts) =>
  run({ id }, (r) => {
    for (let at = 0; at < attempts; at++) r.tool("get_order", { id: 7 }, { error: "not found", cost: 0.01 });
  });

test.each([
  ["that was only ingested", false],
  ["that is analyzed", true],
])("twelve filtered calls at once answer as they do in turn, on a store %s", async (_, isAnalyzed) => {
  const calls = [
    (w) => top(w, { by: "model" }),
    (w) => whatIf(w, { model: "gpt-5-mini", agent: agents[0] }),
    (w) => top(w, { by: "tool", agent: agents[1] }),
    (w) => whatIf(w, { cache: true, since: days[2] }),
    (w) => top(w, { by: "day", until: days[3] }),
    (w) => whatIf(w, { capToolResults: 300, until: days[4] }),
    (w) => top(w, { by: "context", agent: agents[2] }),
    (w) => whatIf(w, { capToolResults: 1000, cache: true, agent: agents[0] }),
    (w) => top(w, { by: "trace", since: days[5] }),
    (w) => whatIf(w, { model: "gpt-4.1", since: days[1], until: days[2] }),
    (w) => top(w, { by: "agent", environment: "no such place" }),
    (w) => whatIf(w, { model: "gpt-4.1-mini", agent: agents[3] }),
  ];
  const first = gallery.copy();
  if (isAnalyzed) await first.call(analyze);
  const second = first.copy();
  const expected = await first.use((workspace) => inTurn(workspace, calls));
  expect(new Set(expected.map(({ total_cost_usd }) => total_cost_usd)).size).toBeGreaterThan(9);
  expect(await second.use((workspace) => atOnce(workspace, calls))).toEqual(expected);
});

test("calls that make temporary tables, write reports or run SQL do not disturb each other", async () => {
  const calls = [
    (w) => exportSpeedscope(w, { agent: agents[0] }),
    (w) => exportSpeedscope(w, { since: days[3] }),
    (w) => diffBaselines(w, `until=${days[2]}`, `since=${days[2]}`),
    (w) => sql(w, "SELECT count(*) AS issues FROM issues"),
    (w) => generateReport(w, { reportId: "a", agent: agents[1] }).then(({ report }) => stable(report)),
    (w) => diffBaselines(w, `until=${days[4]}`, `since=${days[4]}`),
    (w) => sql(w, "SELECT max(cost_usd) AS usd FROM normalized_traces"),
    (w) => listRuns(w, { sort: "waste", limit: 3 }),
  ];
  const project = gallery.copy();
  await project.call(analyze);
  expect(await project.use((w) => atOnce(w, calls))).toEqual(await project.use((w) => inTurn(w, calls)));
});

test("ingests at once each store their own file, and a read between them sees whole files", async () => {
  const files = [2, 3, 4, 5].map((attempts) => inputFile(failing(`run-${attempts}`, attempts)));
  const project = new Project();
  await project.ingest(files[0]);
  const answers = await project.use((workspace) =>
    atOnce(workspace, [...files.slice(1).flatMap((file) => [(w) => ingest(w, [file]), top])]),
  );
  expect(answers.filter((_, index) => index % 2 === 0).map(({ span_count }) => span_count)).toEqual([4, 5, 6]);
  for (const { total_cost_usd } of answers.filter((_, index) => index % 2 === 1))
    expect(["0.050000000", "0.090000000", "0.140000000"]).toContain(total_cost_usd);
  expect((await project.call(top)).total_cost_usd).toBe("0.140000000");
});

test("analyses with different options each get the answer for their own", async () => {
  const project = new Project();
  await project.ingest([2, 3, 4, 5].flatMap((attempts) => failing(`run-${attempts}`, attempts)));
  const calls = [5, 2, 4, 3, 2].map((min_attempts) => (w) => analyze(w, { retry_loops: { min_attempts } }));
  const answers = await project.use((workspace) => atOnce(workspace, calls));
  expect(answers.map(({ issue_count }) => issue_count)).toEqual([1, 4, 2, 3, 4]);
});

test("a failing call leaves the others and the workspace unharmed", async () => {
  const project = new Project();
  await project.analyze(failing("run", 3));
  await project.use(async (workspace) => {
    const calls = [top(workspace), sql(workspace, "FROM nowhere"), ingest(workspace, [inputFile("{")]), top(workspace)];
    const outcomes = await Promise.allSettled(calls);
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
    expect((await top(workspace)).total_wasted_cost_usd).toBe("0.020000000");
  });
});

test("a read may be made from inside a streamed query, also just after a write", async () => {
  const answer = await new Project().use(async (workspace) => {
    await ingest(workspace, [inputFile(failing("run", 2))]);
    return streamSql(workspace, "SELECT 1", () => top(workspace));
  });
  expect(answer.total_cost_usd).toBe("0.020000000");
});

test("a read that had to catch up gives the write lock back, and what-if never takes it", async () => {
  const project = new Project();
  await project.ingest(failing("run", 2));
  await trace({ agent: "support", root: project.root }, (recorded) => recorded.toolCall({ name: "ping" }));
  await project.use(async (workspace) => {
    expect((await listRuns(workspace)).runs).toHaveLength(2);
    await whatIf(workspace, { capToolResults: 10, cache: true });
    expect(project.json(["list"]).runs).toHaveLength(2);
    expect(project.json(["what-if", "--cap-tool-results", "10"]).scenarios).toHaveLength(1);
  });
});
