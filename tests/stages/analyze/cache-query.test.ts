import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeRows } from "../../../src/sinks/store/duckdb/batch.js";
import { Engine } from "../../../src/sinks/store/duckdb/engine.js";
import { createTableSql } from "../../../src/sinks/store/duckdb/table.js";
import { cacheQueries } from "../../../src/stages/analyze/cache/query.js";
import { CACHE_CALLS, CACHE_PREFIXES } from "../../../src/stages/analyze/cache/tables.js";

const LIFETIME = 10;

test("warm and hot prefixes are those of the definition, across periods and in any number of rounds", async () => {
  const use = fc.record({ prefix: fc.nat(7), sent: fc.nat(100 * LIFETIME), takes: fc.nat(2 * LIFETIME) });
  const uses = fc.sample(use, { seed: 3, numRuns: 900, unbiased: true }).map(({ prefix, sent, takes }, index) => ({
    trace_id: `t${index % 50}`,
    call_key: index + 1,
    prefix,
    tokens: 2000,
    sent,
    answered: sent + takes,
  }));
  const before = (call, lifetimes) =>
    uses.filter(
      ({ prefix, sent }) => prefix === call.prefix && sent < call.sent && sent >= call.sent - lifetimes * LIFETIME,
    );
  const expected = uses
    .filter((call) => before(call, 1).some(({ answered }) => answered <= call.sent))
    .map((call) => `${call.call_key} ${before(call, 2).length > 1 ? 2000 : 0}`)
    .sort();
  expect(expected.length).toBeGreaterThan(100);

  const engine = await Engine.start({ memoryMegabytes: 200, threads: 2 }, "");
  const db = await engine.connect();
  await db.run([CACHE_CALLS, CACHE_PREFIXES].map((table) => createTableSql(table)).join(";"));
  const calls = uses.map(({ trace_id, call_key, sent }) => {
    return { call_key, trace_id, span_id: String(call_key), agent: "a", name: "n", model: "m", start_time: sent };
  });
  await db.append([...encodeRows(CACHE_PREFIXES, uses), ...encodeRows(CACHE_CALLS, calls)]);
  for (const [memoryMegabytes, rounds] of [
    [200, 1],
    [100.25, 3],
  ]) {
    const found = [];
    await db.withTempTables(async (working) => {
      const queries = await cacheQueries({ ...working, memoryMegabytes }, LIFETIME);
      expect(queries).toHaveLength(rounds);
      for (const query of queries) found.push(...(await db.all(query)));
    });
    expect(found.map(({ span_id, hot }) => `${span_id} ${hot}`).sort()).toEqual(expected);
  }
  await db.close();
  engine.close();
});
