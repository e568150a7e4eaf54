import { describe, expect, test } from "vitest";
import { type Fleet, generateFleet } from "../../src/demo/gallery/fleet.js";
import { sum } from "../../src/demo/gallery/prices.js";

const rowsOf = (fleet: Fleet) => [...fleet.rows];
const spend = (rows): number => sum(rows, (row) => row.totalCost ?? 0);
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
    const declaresUnused = (row): boolean => {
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
