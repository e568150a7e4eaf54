import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, expect, test } from "vitest";
import { ingest, sql } from "../../src/index.js";
import { inputFile, Project, REPO } from "../support/project.js";
import { traffic } from "../support/traffic.js";

const project = new Project();
const query = (text) => project.use((workspace) => sql(workspace, text));
const manual = readFileSync(join(REPO, "docs/store.md"), "utf8");
const documented = [...manual.matchAll(/```sql\n(.*?)```/gs)].map(([, text]) => text);

beforeAll(() => project.analyze(traffic({ seed: 1, runs: 20, loops: 0.5, release: "1.0" })));

test("each of the manual's five queries gives rows", async () => {
  expect(documented).toHaveLength(5);
  for (const text of documented) expect((await query(text)).length, text).toBeGreaterThan(0);
});

test("the tables and columns in the manual exist", async () => {
  const rows = [...manual.matchAll(/^\| `(\w+)` \| [^|]+ \| (.*) \|$/gm)];
  expect(rows.length).toBeGreaterThan(7);
  for (const [, table, columns] of rows) {
    const actual = (await query(`DESCRIBE ${table}`)).map(({ column_name }) => column_name);
    expect(actual, table).toEqual(expect.arrayContaining([...columns.matchAll(/`(\w+)`/g)].map(([, name]) => name)));
  }
});

test("JSON is an array of rows that keeps every digit", () => {
  const text = `SELECT 123456.000000000001::DECIMAL(18,12) AS usd, 9007199254740993 AS big, 7::BIGINT AS n, NULL AS n,
    TIMESTAMP '2026-03-14 09:00:00.000001' AS at, [{a: 1.50}] AS nested`;
  expect(project.json(["sql", text])).toEqual([
    {
      usd: "123456.000000000001",
      big: "9007199254740993",
      n: 7,
      "n:1": null,
      at: "2026-03-14T09:00:00.000001Z",
      nested: [{ a: "1.50" }],
    },
  ]);
  expect(project.json(["sql", "FROM range(0)"])).toEqual([]);
  expect(project.json(["sql", "FROM range(5000)"])).toHaveLength(5000);
});

test("text stays text in a spreadsheet and in a terminal", () => {
  const text = `SELECT '=1+1' AS "@a", ' -2' AS b, -2.50 AS c, 'x,"y"' || chr(10) || 'z' AS d, chr(27) || '[2J' AS e`;
  expect(parse(project.run(["sql", text, "--csv"]).stdout)).toEqual([
    ["'@a", "b", "c", "d", "e"],
    ["'=1+1", "' -2", "-2.50", 'x,"y"\nz', "\ufffd[2J"],
  ]);
  expect(project.run(["sql", text]).stdout.split("\n").slice(2)).toEqual([
    '=1+1   -2  -2.50  x,"y" z  \ufffd[2J',
    "(1 row)",
    "",
  ]);
});

test("nothing can be written, loaded or read outside the store", async () => {
  const files = () => readdirSync(project.root, { recursive: true }).sort();
  const store = () => readFileSync(join(project.root, ".agentprof/data/agentprof.duckdb"));
  const [filesBefore, storeBefore] = [files(), store()];
  const out = join(project.root, "out");
  for (const text of [
    "",
    "DELETE FROM imports",
    "CREATE TEMP TABLE t AS SELECT 1",
    "SELECT 1; SELECT 2",
    `COPY issues TO '${out}'`,
    `EXPLAIN ANALYZE COPY issues TO '${out}'`,
    `EXPORT DATABASE '${out}'`,
    `ATTACH '${out}'`,
    `FROM enable_logging(storage = 'file', storage_path = '${out}')`,
    `FROM read_text('${inputFile("private")}')`,
    `LOAD '${out}.duckdb_extension'`,
    "SET enable_external_access = true",
  ])
    await expect(query(text), text).rejects.toMatchObject({ code: "usage" });
  expect(files()).toEqual(filesBefore);
  expect(store().equals(storeBefore)).toBe(true);
});

test("an error late in a long result is not taken for its end", async () => {
  const late = "SELECT CASE WHEN i = 400000 THEN error('late') ELSE i END FROM range(500000) t(i)";
  await expect(query(late)).rejects.toThrow(/late/);
});

test("new data is derived first, and the workspace works on afterwards", async () => {
  const counts = await new Project().use(async (workspace) => {
    const seen = [];
    for (const seed of [1, 2]) {
      await ingest(workspace, [inputFile(traffic({ seed, runs: 2 }))]);
      seen.push(...(await sql(workspace, "SELECT count(*) AS runs FROM normalized_traces")));
    }
    return seen;
  });
  expect(counts).toEqual([{ runs: 2 }, { runs: 4 }]);
});

test("a table is aligned however its rows are batched", () => {
  const { stdout } = project.run(["sql", "SELECT 'a' AS k, 1 AS n UNION ALL SELECT 'a longer key', 22"]);
  expect(stdout.split("\n").slice(2, 4).sort()).toEqual(["a              1", "a longer key  22"]);
});
