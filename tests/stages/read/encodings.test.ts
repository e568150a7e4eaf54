import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { inputFile, jsonl, Project } from "../../support/project.js";
import { run } from "../../support/run.js";

const NAMES = ["Größe", "Grüße"];
const rows = run({ id: "t" }, (r) => NAMES.map((name) => r.tool(name, "x")));
const csv = `id,traceId,type,name,startTime\r\n${NAMES.map((name, at) => `s${at},t,TOOL,${name},2026-01-01T00:00:00Z\r\n`).join("")}`;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test.each([
  ["UTF-16 lines", utf16(jsonl(rows))],
  ["big-endian UTF-16", utf16(JSON.stringify(rows, null, 2)).swap16()],
  ["compressed UTF-16", gzipSync(utf16(jsonl(rows)))],
  ["UTF-16 CSV", utf16(csv)],
  ["Windows-1252 lines", Buffer.from(jsonl(rows), "latin1")],
  ["Windows-1252 CSV", Buffer.from(csv, "latin1")],
])("%s gives the names that UTF-8 does", async (_, content) => {
  const project = new Project();
  await project.ingest(inputFile(content), { chunkBytes: 301 });
  const stored = await project.sql("SELECT name FROM raw_spans WHERE kind = 'tool' ORDER BY name");
  expect(stored.map(({ name }) => name)).toEqual(NAMES);
});

test("text that cannot be decoded is refused by that cause", async () => {
  const broken = Buffer.from(jsonl(rows));
  broken[broken.indexOf("ü") + 1] = 0x20;
  await expect(new Project().ingest(inputFile(broken))).rejects.toThrow(/line 3 .*UTF-8/);
  await expect(new Project().ingest(inputFile(Buffer.from(jsonl(rows), "utf16le")))).rejects.toThrow(/UTF-16/);
});
