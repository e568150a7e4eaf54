import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { storyRows } from "../../../src/demo/story.js";
import { inputFile, Project } from "../../support/project.js";

const STORE = ".agentprof/data/agentprof.duckdb";

test.each(["another DuckDB database", "a text file"])(
  "%s in the store's place is refused and left untouched",
  async (kind) => {
    const project = new Project();
    const path = join(project.root, STORE);
    mkdirSync(dirname(path), { recursive: true });
    if (kind === "a text file") writeFileSync(path, "notes");
    else {
      const instance = await DuckDBInstance.create(path);
      const connection = await instance.connect();
      await connection.run("CREATE TABLE raw_spans AS SELECT 1");
      connection.closeSync();
      instance.closeSync();
    }
    const before = readFileSync(path);
    for (const args of [
      ["ingest", inputFile(storyRows())],
      ["store", "reset", "--yes"],
    ]) {
      expect(project.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("left untouched") });
    }
    expect(readFileSync(path).equals(before)).toBe(true);
  },
);
