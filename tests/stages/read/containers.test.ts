import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cutChunks } from "../../../src/stages/read/containers.js";
import { visitRecords } from "../../../src/stages/read/records.js";
import { streamSource } from "../../../src/stages/read/source.js";
import { Window } from "../../../src/stages/read/window.js";

const dialect = { recordLists: new Set(["data"]), header: (cells) => (cells[0] === "id" ? cells : null) };

async function read(content, chunkBytes, pieceBytes = 1 << 20) {
  const bytes = Buffer.from(content);
  async function* pieces() {
    for (let at = 0; at < bytes.length; at += pieceBytes) yield bytes.subarray(at, at + pieceBytes);
  }
  const found = { records: [], faults: [], cuts: [] };
  for await (const sent of cutChunks(new Window(streamSource(pieces()), chunkBytes), dialect)) {
    // Transferring the buffer proves that the reader no longer needs it.
    const chunk = structuredClone(sent, { transfer: [sent.bytes.buffer] });
    found.cuts.push(chunk.offset);
    visitRecords(chunk, {
      record: (value) => found.records.push(...(Array.isArray(value.data) ? value.data : [value])),
      fault: (fault, offset) => found.faults.push([fault.message, chunk.offset + offset]),
    });
  }
  return found;
}

const awkward = fc.string({ unit: fc.constantFrom(...'"\\{}[],;:\n\r\t aé漢😀'), maxLength: 30 });
const records = fc.array(fc.record({ id: fc.stringMatching(/^[a-z]{1,8}$/), text: awkward, more: awkward }), {
  minLength: 1,
  maxLength: 12,
});
const csv = (rows, delimiter, lineEnd) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(delimiter))
    .join(lineEnd);

const CONTAINERS = {
  "JSON Lines": (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(""),
  "JSON Lines with a BOM, CRLF and blank lines": (rows) =>
    `\ufeff${rows.map((row) => JSON.stringify(row)).join("\r\n \r\n")}`,
  "an array on one line": (rows) => JSON.stringify(rows),
  "an indented array": (rows) => JSON.stringify(rows, null, 2),
  "indented objects, one after another": (rows) => rows.map((row) => JSON.stringify(row, null, 2)).join("\n"),
  "a wrapped list": (rows) => JSON.stringify({ before: [{ a: "]}" }], data: rows, meta: { page: 1 } }),
  "an indented wrapped list": (rows) => JSON.stringify({ data: rows, meta: {} }, null, "\t"),
  "pages, one a line": (rows) => rows.map((row) => JSON.stringify({ data: [row] })).join("\n"),
  CSV: (rows) => csv(rows, ",", "\n"),
  "CSV with a title, semicolons and CRLF": (rows) => `Export of "March\r\n\r\n${csv(rows, ";", "\r\n;;\r\n")}\r\n`,
  "CSV with a space after each comma": (rows) => csv(rows, ", ", "\n"),
  "tab-separated values with CR": (rows) => csv(rows, "\t", "\r"),
  "gzipped JSON Lines": (rows) => gzipSync(rows.map((row) => JSON.stringify(row)).join("\n")),
};

describe.each(Object.entries(CONTAINERS))("%s", (_, write) => {
  test("gives the same records at any chunk size, and the same cuts however the bytes arrive", async () => {
    const sizes = fc.integer({ min: 1, max: 400 });
    const property = fc.asyncProperty(records, sizes, sizes, async (rows, chunkBytes, pieceBytes) => {
      const found = await read(write(rows), chunkBytes, pieceBytes);
      expect(found.faults).toEqual([]);
      expect(found.records).toEqual(rows);
      expect((await read(write(rows), chunkBytes)).cuts).toEqual(found.cuts);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

test.each(["an array on one line", "an indented array", "a wrapped list", "gzipped JSON Lines"])(
  "%s cut anywhere is refused",
  async (name) => {
    const whole = Buffer.from(CONTAINERS[name]([{ id: "a", text: '"]}' }, { id: "b" }]));
    for (let length = 2; length < whole.length; length++) {
      await expect(read(whole.subarray(0, length), 16)).rejects.toThrow(/truncated/);
    }
  },
);

test("a syntax error is placed at its byte", async () => {
  const text = '{"id":"a"}\n{"id":"é","x":nope}\n{"id":"c"}\n';
  const { records, faults } = await read(text, 1000);
  expect(records).toHaveLength(2);
  expect(faults).toEqual([["invalid JSON", Buffer.from(text).indexOf("ope")]]);
});

test("a large list is cut into chunks rather than read whole", async () => {
  const rows = Array.from({ length: 2000 }, (_, id) => ({ id: String(id), text: "x".repeat(100) }));
  for (const name of ["an array on one line", "a wrapped list"]) {
    expect((await read(CONTAINERS[name](rows), 4096)).cuts.length).toBeGreaterThan(30);
  }
});
