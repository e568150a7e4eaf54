import { statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { README } from "../support/agent-replay.js";
import { Project, tempFolder } from "../support/project.js";

test("a SQLite store is imported while its writer holds rows in the WAL, and is left as it was", () => {
  const path = join(tempFolder(), "traces ?.db");
  const database = new Sqlite(path);
  onTestFinished(() => void database.close());
  const columns = (row) => Object.keys(row).join(", ");
  const insert = (table, row) =>
    database
      .prepare(`INSERT INTO ${table} (${columns(row)}) VALUES (${Object.keys(row).map(() => "?")})`)
      .run(Object.values(row).map((value) => (value && typeof value === "object" ? JSON.stringify(value) : value)));
  database.exec(
    `PRAGMA journal_mode = WAL; CREATE TABLE runs (${columns(README.run)}); CREATE TABLE steps (id INTEGER PRIMARY KEY, ${columns(README.steps[0])})`,
  );
  insert("runs", README.run);
  for (const step of README.steps) insert("steps", step);
  const before = [path, `${path}-wal`].map((file) => statSync(file).size);
  expect(before[1]).toBeGreaterThan(0);

  const project = new Project();
  expect(project.json(["import", path]).run_count).toBe(1);
  expect(JSON.parse(project.run(["export"]).stdout)).toEqual(README);
  expect([path, `${path}-wal`].map((file) => statSync(file).size)).toEqual(before);
  expect(project.run(["import", path]).stderr).toMatch(/traces \?\.db: the run .* already exists/);
});
