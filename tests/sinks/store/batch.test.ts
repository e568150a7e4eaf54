import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeRows } from "../../../src/sinks/store/duckdb/batch.js";
import { Engine } from "../../../src/sinks/store/duckdb/engine.js";
import { createTableSql, defineTable } from "../../../src/sinks/store/duckdb/table.js";

test("any rows come back from DuckDB as they went in", async () => {
  const text = fc.oneof(
    fc.constantFrom("", "twelve bytes", "thirteen byte", "é".repeat(7), "\0"),
    fc.string({ unit: "grapheme", maxLength: 60 }),
  );
  const values = {
    text,
    prose: text,
    int: fc.integer(),
    long: fc.maxSafeInteger(),
    double: fc.double({ noNaN: true }),
    bool: fc.boolean(),
    time: fc.integer({ min: 0, max: 4e15 }),
    money: fc.bigInt({ min: 0n, max: 10n ** 17n }),
  };
  const table = defineTable("t", Object.fromEntries(Object.keys(values).map((type) => [type, type])));
  const row = fc.record(Object.fromEntries(Object.entries(values).map(([type, value]) => [type, fc.option(value)])), {
    noNullPrototype: true,
  });
  const rows = fc.sample(row, { seed: 1, numRuns: 5000 });
  // Keys in another order, and a string larger than a batch's heap.
  rows[7] = Object.fromEntries(Object.entries(rows[7]).reverse());
  rows[3000].prose = "漢".repeat(6e6);

  const engine = await Engine.start({ memoryMegabytes: 500, threads: 1 }, "");
  const db = await engine.connect();
  await db.run(createTableSql(table));
  for (const part of [rows.slice(0, 1), rows.slice(1, 66), rows.slice(66)])
    await db.append(structuredClone(encodeRows(table, part)));
  expect(await db.all("FROM t")).toEqual(rows);
  await db.close();
  engine.close();
});
