import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { runSql, sqlString } from "../../bench/duckdb.js";
import { type WorkloadOptions, writeWorkload } from "../../bench/workload.js";
import { readObservations, writeRepeated } from "../../bench/workload-real.js";
import { VARIANTS } from "../../bench/workload-rows.js";
import { PromptCache } from "../../src/demo/gallery/cache.js";
import { type Fleet, generateFleet } from "../../src/demo/gallery/fleet.js";
import { sum } from "../../src/demo/gallery/prices.js";

describe("workload", () => {
  const folder = mkdtempSync(join(tmpdir(), "agentprof-generators-"));
  afterAll(() => rmSync(folder, { recursive: true }));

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

  const recordsOf = (name: string): Row[] =>
    readFileSync(join(folder, name), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));

  test.each(VARIANTS)("the truth describes the %s variant", async (variant) => {
    const { spans, traces, microDollars, bytes } = await write(`${variant}.jsonl`, { variant, megabytes: 3 });
    const rows = recordsOf(`${variant}.jsonl`);
    expect([rows.length, new Set(rows.map(({ traceId }) => traceId)).size]).toEqual([spans, traces]);
    expect(Math.round(spend(rows) * 1e6)).toBe(microDollars);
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

describe("the simulated prompt cache", () => {
  const prefix = { key: "system", tokens: 2000 };
  const at = (seconds: number) => ({ start: seconds * 1000, end: seconds * 1000 + 5000 });

  test("an entry is readable from its writer's end until a lifetime after its last use", () => {
    const cache = new PromptCache(5);
    const reads = [0, 1, 200, 400, 800].map((seconds) => cache.use("model", [prefix], at(seconds)));
    expect(reads.map((read) => read.readTokens)).toEqual([0, 0, 2000, 2000, 0]);
    expect(reads.map((read) => read.firstReadTokens)).toEqual([0, 0, 2000, 0, 0]);
  });

  test("another model or a short shared prefix reads nothing", () => {
    const cache = new PromptCache(5);
    const short = { key: "tools", tokens: 1023 };
    cache.use("model", [short, prefix], at(0));
    expect(cache.use("other", [short, prefix], at(10)).readTokens).toBe(0);
    expect(cache.use("model", [short, { key: "edited", tokens: 2000 }], at(20)).readTokens).toBe(0);
  });
});

interface Row {
  id: string;
  traceId: string;
  parentObservationId: string | null;
  type: string;
  name: string;
  startTime: string;
  endTime: string;
  input: string;
  totalCost?: number;
  usageDetails?: Record<string, number>;
}

const rowsOf = (fleet: Fleet): Row[] => [...fleet.rows] as Row[];
const spend = (rows: Row[]): number => sum(rows, (row) => row.totalCost ?? 0);
const inventory = ({ plants, lookAlikes }: Fleet): string[] =>
  [
    ...plants.map((plant) => [plant.kind, plant.cause, plant.agent, plant.measure].join()),
    ...lookAlikes.map((lookAlike) => lookAlike.why),
  ].sort();

describe("gallery fleet", () => {
  const fleet = generateFleet();
  const rows = rowsOf(fleet);

  test("a seed fixes the rows, on every pass", () => {
    const small = generateFleet({ seed: 7, runs: 1 });
    expect(rowsOf(small)).toEqual(rowsOf(small));
    expect(rowsOf(small)).toEqual(rowsOf(generateFleet({ seed: 7, runs: 1 })));
  });

  test.each([2, 3, 4])("the smallest fleet of seed %i has every plant and look-alike", (seed) => {
    const small = generateFleet({ seed, runs: 1 });
    expect(inventory(small)).toEqual(inventory(fleet));
    expect(Math.min(...small.plants.map((plant) => plant.usd))).toBeGreaterThan(0);
  });

  test("the bill is believable, and the export small enough for a demo", () => {
    const waste = sum(fleet.plants, (plant) => (plant.measure === "waste" ? plant.usd : 0));
    expect(waste / spend(rows)).toBeGreaterThan(0.15);
    expect(waste / spend(rows)).toBeLessThan(0.25);
    expect(fleet.plants[0]?.kind).toBe("cache_miss");
    expect(sum(rows, (row) => JSON.stringify(row).length)).toBeLessThan(60e6);
  });

  test("no look-alike shares a trace with a plant of its kind", () => {
    for (const { kind, traceIds } of fleet.lookAlikes) {
      const planted = new Set(fleet.plants.flatMap((plant) => (plant.kind === kind ? plant.traceIds : [])));
      expect(traceIds.filter((id) => planted.has(id))).toEqual([]);
    }
  });

  test("every span lies within its parent", () => {
    const byId = new Map(rows.map((row) => [row.id, row]));
    const strays = rows.filter((row) => {
      const parent = byId.get(row.parentObservationId ?? row.id);
      return parent?.traceId !== row.traceId || row.startTime < parent.startTime || row.endTime > parent.endTime;
    });
    expect(strays).toEqual([]);
  });

  test("usage buckets add up, and no prompt or cache read is near the caching minimum", () => {
    const faulty = rows.filter(({ usageDetails }) => {
      if (!usageDetails) return false;
      const { total, ...buckets } = usageDetails;
      const promptTokens = sum(Object.entries(buckets), ([name, tokens]) => (name.startsWith("input") ? tokens : 0));
      const borderline = [promptTokens, buckets.input_cache_read ?? 0].some((tokens) => tokens > 850 && tokens < 1200);
      return borderline || total !== sum(Object.values(buckets), (tokens) => tokens);
    });
    expect(faulty).toEqual([]);
  });

  test("only the coder and the rarely run helper declare tools that are never called", () => {
    const called = new Set(rows.filter((row) => row.type === "TOOL").map((row) => row.name));
    const declaresUnused = (row: Row): boolean => {
      const { tools = [] }: { tools?: { name?: string; function?: { name: string } }[] } = JSON.parse(row.input);
      return tools.some((tool) => !called.has(tool.function?.name ?? tool.name ?? ""));
    };
    const callNames = rows.filter((row) => row.type === "GENERATION" && declaresUnused(row)).map((row) => row.name);
    expect(new Set(callNames)).toEqual(new Set(["next_edit", "guide_newcomer"]));
  });

  test("the multi-agent plant is half of what its rows cost", () => {
    const plant = fleet.plants.find(({ kind }) => kind === "multi_agent_waste");
    expect(plant?.usd).toBeCloseTo(spend(rows.filter((row) => plant?.traceIds.includes(row.traceId))) / 2, 9);
  });
});
