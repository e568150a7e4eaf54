import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { AgentProfError, normalize } from "../../src/index.js";
import { inputFile, jsonl, Project, SAMPLES } from "../support/project.js";
import { run } from "../support/run.js";

const good = run({ id: "good" }, (r) => r.model({ cost: 0.5 }));
const other = run({ id: "other" }, (r) => r.model({ cost: 0.25, input: "canary" }));
const changed = (fields) => jsonl([other[0], { ...other[1], ...fields }]);
const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const parquet = readFileSync(
  join(SAMPLES, "blob-v2-parquet/cmsample0000project000001/observations_v2/2026-03-14T10-00-00.parquet"),
);
const header = "id,traceId,startTime,input\n";

describe("a bad file is refused with its position, and the store stays as it was", () => {
  const project = new Project();
  const state = () =>
    project.sql("SELECT (SELECT count(*) FROM imported_spans) AS spans, (SELECT count(*) FROM imports) AS imports");

  test("after a good file", () => {
    expect(project.json(["ingest", inputFile(good)]).span_count).toBe(2);
  });

  test.each([
    ["broken JSON", `${jsonl(other)}{"id": canary}\n`, /line 3 \(byte \d+\): invalid JSON/],
    ["a truncated line", jsonl(other).slice(0, -30), /line 2 .*truncated/],
    ["a truncated array", JSON.stringify(other).slice(0, -30), /line 1 \(byte \d+\).*truncated/],
    ["a truncated page", JSON.stringify({ data: other }, null, 1).slice(0, -30), /line \d\d .*truncated/],
    ["truncated gzip", gzipSync(jsonl(other)).subarray(0, -12), /gzip data is truncated/],
    ["truncated Parquet", parquet.subarray(0, -100), /Parquet file is truncated/],
    [
      "an unclosed quote",
      `${header}a,t,2026-01-01T00:00:00Z,x\nb,t,2026-01-01T00:00:00Z,"canary\n`,
      /line 3 .*quote is never closed/,
    ],
    ["a short row", `${header}a,t,canary\n`, /line 2 .*3 cells but the header has 4/],
    [
      "an ambiguous date",
      `${header}a,t,03/04/2026 09:00:00,x\n`,
      /line 2 .*startTime could be day-first or month-first/,
    ],
    ["a time that a spreadsheet shortened", `${header}a,t,26:50.0,x\n`, /startTime has lost its date or seconds/],
    ["an id that a spreadsheet rounded", `${header}1.23457E+15,t,2026-01-01T00:00:00Z,x\n`, /id was rounded/],
    ["a bad cost", changed({ costDetails: { total: "canary" } }), /line 2 .*costDetails holds a cost/],
    ["a bad token count", changed({ usageDetails: { input: -4 } }), /line 2 .*usageDetails holds a token count/],
    ["no trace id", changed({ traceId: null }), /line 2 .*traceId is missing/],
    [
      "a bad item of a page",
      JSON.stringify({ data: [other[0], { ...other[1], startTime: "canary" }] }),
      /item 2 of data: startTime/,
    ],
    ["the log view", JSON.stringify([{ id: "a", startTime: other[0].startTime, depth: 0 }]), /log view/],
    ["an unknown shape", '{"when":1,"canary@example.org":2}\n', /not a trace record.*found when\./],
    ["text", "canary\n", /not a trace export/],
    ["a deep payload", changed({ type: "TOOL", input: nested(300) }), /line 2 .*nested more than 256/],
    [
      "a very deep prompt",
      changed({ input: `[{"role":"user","content":${nested(100_000)}}]` }),
      /line 2 .*nested more than 256/,
    ],
    ["a very deep array", nested(5_000_000), /nested more than 256/],
    ["a gzip bomb", gzipSync(Buffer.alloc(200e6, "\n")), /expands more than 400 times/],
  ])("%s", async (_, content, message) => {
    const error = await project.ingest(inputFile(content, "bad.data")).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(AgentProfError);
    expect(error.code).toBe("input");
    expect(error.message).toMatch(/^.*bad\.data/);
    expect(error.message).toMatch(message);
    expect(error.message).not.toMatch(/canary|\n\s+at /);
    expect(await state()).toEqual([{ spans: 2, imports: 1 }]);
  });

  test("the CLI prints the refusal with no stack, and exits with 2", async () => {
    const { status, stderr } = project.run(["ingest", inputFile(`${jsonl(other)}{"id": canary}\n`, "bad.data")]);
    expect(stderr).toMatch(/^error: .*bad\.data, line 3 \(byte \d+\): invalid JSON/);
    expect(stderr).not.toMatch(/canary|\n\s+at /);
    expect(status).toBe(2);
    expect(await state()).toEqual([{ spans: 2, imports: 1 }]);
  });
});

test("a bad record after several commits takes back the whole file, and the other files are stored", async () => {
  const many = Array.from({ length: 300 }, () => run({}, (r) => r.model({ cost: 1 }))).flat();
  const project = new Project();
  const paths = [inputFile(`${jsonl(many)}oops\n`), inputFile(good)];
  await expect(project.profile(paths, { chunkBytes: 512 })).rejects.toThrow(
    /line 601 .*\nNothing from this file was stored. The other files were/,
  );
  expect((await project.profile()).summary).toMatchObject({ span_count: 2, total_cost_usd: "0.500000000" });
  expect(await project.sql("SELECT count(*) AS rows FROM imported_spans")).toEqual([{ rows: 2 }]);
});

test("--skip-invalid goes on, counts bad records, and says so in the report", () => {
  const file = inputFile(
    `{"id":\n${jsonl(good)}${changed({ startTime: "soon" })}${JSON.stringify(good[0]).slice(0, 20)}`,
  );
  const { summary, audit, ingest } = new Project().json(["profile", file, "--skip-invalid"]);
  expect(summary).toMatchObject({ span_count: 3, total_cost_usd: "0.500000000" });
  expect(ingest.warnings).toEqual([expect.stringMatching(/Skipped 3 invalid records, first at .*line 1/)]);
  expect(audit.notes).toContainEqual(expect.stringContaining("Skipped 3 invalid records"));
});

test("--skip-invalid still refuses a file with no good record", () => {
  expect(new Project().run(["ingest", inputFile('{"a":1}\n{"a":2}\n'), "--skip-invalid"]).status).toBe(2);
});

test("one corrupt Parquet file among many does not stop the others", async () => {
  const folder = dirname(inputFile(parquet, "a.parquet"));
  writeFileSync(
    join(folder, "b[1].parquet"),
    Buffer.concat([parquet.subarray(0, 4), Buffer.alloc(3000), parquet.subarray(3004)]),
  );
  writeFileSync(join(folder, "c*.parquet"), parquet);
  const project = new Project();
  expect(project.run(["ingest", folder]).stderr).toMatch(/b\[1\]\.parquet.*corrupt/);
  expect(await project.call(normalize)).toMatchObject({ span_count: 6, audit: { duplicates_dropped: 6 } });
});

test("a record of 70 MB is read, and an unclosed quote is refused at the size limit", () => {
  const large = run({}, (r) => r.tool("read_file", { path: "a" }, { output: "word ".repeat(14e6) }));
  expect(new Project().json(["ingest", inputFile(large)]).span_count).toBe(2);

  const path = inputFile(`${header}a,t,2026-01-01T00:00:00Z,"`, "open.csv");
  const fd = openSync(path, "a");
  for (let piece = 0; piece < 14; piece++) writeSync(fd, Buffer.alloc(10e6, "some text\n"));
  closeSync(fd);
  expect(new Project().run(["ingest", path]).stderr).toMatch(/line 2 .*larger than 128 MB; a quote may not be closed/);
});
