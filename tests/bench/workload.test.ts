import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runSql, sqlString } from "../../bench/duckdb.js";
import { type WorkloadOptions, writeWorkload } from "../../bench/workload.js";
import { readObservations, writeRepeated } from "../../bench/workload-real.js";
import { VARIANTS } from "../../bench/workload-rows.js";
import { sum } from "../../src/demo/gallery/prices.js";
import { tempFolder } from "../support/project.js";

describe("workload", () => {
  const folder = tempFolder();
  const write = (name: string, options: Partial<WorkloadOptions> = {}) =>
    writeWorkload({ shape: "chat", megabytes: 0.5, file: join(folder, name), ...options });

  async function readBack(name: string): Promise<unknown> {
    const cost = name.endsWith(".parquet") ? "total_cost" : "totalCost";
    const [row] = await runSql(
      ":memory:",
      `SELECT count(*)::INT AS spans, count(*) FILTER (type = 'AGENT')::INT AS traces,
              round(sum(${cost}) * 1e6)::INT AS microDollars, md5(string_agg(id || input, '' ORDER BY id)) AS digest
       FROM ${sqlString(join(folder, name))}`,
    );
    return row;
  }

  test.each(["chat", "rag", "dense"] as const)("the truth describes a %s file", async (shape) => {
    const { spans, traces, microDollars, bytes } = await write(`${shape}.jsonl`, { shape });
    expect(await readBack(`${shape}.jsonl`)).toMatchObject({ spans, traces, microDollars });
    expect(statSync(join(folder, `${shape}.jsonl`)).size).toBe(bytes);
  });

  test.each<[string, Partial<WorkloadOptions>]>([
    ["a.json", {}],
    ["a.csv", {}],
    ["a.jsonl.gz", {}],
    ["a.csv.gz", {}],
    ["a.parquet", {}],
    ["shuffled.jsonl", { shuffle: true }],
    ["parts", { files: 20 }],
  ])("%s holds the same records as JSONL", async (name, options) => {
    expect(await write(name, options)).toEqual(await write("plain.jsonl"));
    expect(await readBack(options.files ? `${name}/*.jsonl` : name)).toEqual(await readBack("plain.jsonl"));
    if (options.files) expect(readdirSync(join(folder, name))).toHaveLength(options.files);
  });

  const recordsOf = (name: string) =>
    readFileSync(join(folder, name), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));

  test.each(VARIANTS)("the truth describes the %s variant", async (variant) => {
    const { spans, traces, microDollars, bytes } = await write(`${variant}.jsonl`, { variant, megabytes: 3 });
    const rows = recordsOf(`${variant}.jsonl`);
    expect([rows.length, new Set(rows.map(({ traceId }) => traceId)).size]).toEqual([spans, traces]);
    expect(Math.round(sum(rows, (row) => row.totalCost ?? 0) * 1e6)).toBe(microDollars);
    expect(statSync(join(folder, `${variant}.jsonl`)).size).toBe(bytes);
    const prompts = rows.filter(({ type }) => type === "GENERATION").map(({ input }) => input);
    const isInOrder = rows.every((row, index) => row.startTime >= (rows[index - 1] ?? row).startTime);
    const switches = rows.filter((row, index) => row.traceId !== rows[index - 1]?.traceId).length;
    expect({
      "non-latin": prompts.some((text) => /\p{sc=Han}/u.test(text) && /\p{sc=Cyrillic}/u.test(text)),
      images: prompts.some((text) => /data:image\/png;base64,/.test(text)),
      parsed: prompts.every(Array.isArray),
      interleaved: isInOrder && switches > 2 * traces,
    }).toEqual(Object.fromEntries(VARIANTS.map((each) => [each, each === variant])));
  });

  test("real exports are repeated under fresh ids, with their trees intact", async () => {
    const real = join(folder, "real");
    const root = { id: "a", traceId: "t", type: "SPAN", startTime: "2026-01-01T00:00:00Z", input: "text" };
    mkdirSync(join(real, "nested"), { recursive: true });
    expect(() => readObservations(real)).toThrow("no Langfuse export");
    writeFileSync(join(real, "one.json"), JSON.stringify({ observations: [root] }));
    writeFileSync(join(real, "broken.json"), "{");
    const child = { ...root, id: "b", parentObservationId: "a" };
    writeFileSync(join(real, "nested", "two.json"), JSON.stringify({ data: [root, child] }));
    const { spans } = await writeRepeated(readObservations(real), 0.01, join(folder, "real.jsonl"));
    const rows = recordsOf("real.jsonl");
    const traceOf = new Map(rows.map(({ id, traceId }) => [id, traceId]));
    expect([rows.length, traceOf.size, new Set(traceOf.values()).size]).toEqual([spans, spans, spans / 2]);
    expect(rows.filter((row) => traceOf.get(row.parentObservationId ?? "") === row.traceId)).toHaveLength(spans / 2);
  });

  test("an unknown extension is refused", async () => {
    await expect(write("a.txt")).rejects.toThrow("must end in");
  });
});
