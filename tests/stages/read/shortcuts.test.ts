import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GrowingLists } from "../../../src/stages/read/growing-lists.js";
import { visitRecords } from "../../../src/stages/read/records.js";

// Shortcuts through long or repeated text must give what the plain way gives.

const FAULT = "fault";
const settings = { seed: 7, numRuns: 300 };

function read(text, layout) {
  const found = [];
  visitRecords(
    { bytes: Buffer.from(text), layout, line: 1, offset: 0 },
    { record: (value) => found.push(value), fault: () => found.push(FAULT) },
  );
  return found;
}

function orFault(work) {
  try {
    return work();
  } catch {
    return FAULT;
  }
}

const awkward = fc.string({
  unit: fc.constantFrom(...'"\\[]{},:;é漢\0 a', "😀", "\n", "\r", ']"', '"[{"'),
  maxLength: 8,
});
const damage = fc.option(fc.record({ at: fc.nat(), cut: fc.nat(2), put: awkward }), { freq: 2 });

function damaged(text, change) {
  if (!change) return text;
  // Near the end, where a record differs from the one before it.
  const at = text.length - (change.at % Math.min(text.length, 120));
  return (text.slice(0, at) + change.put.replace(/[\r\n]/g, "") + text.slice(at + change.cut)).toWellFormed();
}

test("JSON lines whose prompts grow are read as JSON.parse reads them", () => {
  const holders = fc.constantFrom(
    (input) => `{"id":1,"input":${input},"output":"x"}`,
    (input) => `{"input": ${input}}`,
    (input) => `{"metadata":{"input":${input}},"input":"other"}`,
    (input) => `{"input":${input},"input":"later"}`,
    (input) => `{"__proto__":${input},"output":${input}}`,
    (input) => `{${input}:1}`,
    (input) => `[${input}]`,
  );
  const turn = fc.record({ run: fc.nat(2), said: awkward, hold: holders, damage });
  fc.assert(
    fc.property(fc.array(turn, { maxLength: 25, size: "max" }), (turns) => {
      const runs = [0, 1, 2].map(() => [{ role: "system", content: "Be brief. ’".repeat(200) }]);
      const lines = turns.map(({ run, said, hold, damage }) => {
        runs[run].push({ role: "user", content: said });
        return damaged(hold(JSON.stringify(JSON.stringify(runs[run]))), damage);
      });
      const asText = (value) => JSON.stringify(value);
      expect(read(lines.join("\n"), { type: "lines" }).map(asText)).toEqual(
        lines.map((line) => asText(orFault(() => JSON.parse(line)))),
      );
    }),
    settings,
  );
});

test("what a prompt repeats is not read again", () => {
  const messages = [{ role: "system", content: "a".repeat(3000) }];
  const line = () => JSON.stringify({ input: JSON.stringify(messages) });
  const first = line();
  messages.push({ role: "user", content: "b" });
  const bytes = Buffer.from(first + line());
  const lists = new GrowingLists(bytes);
  lists.parse(0, first.length);
  // Both copies change alike, so only a reader that remembers the first still gives the old text.
  for (const start of [0, first.length]) bytes.fill("z", start + 100, start + 200);
  expect(lists.parse(first.length, bytes.length)).toEqual({ input: JSON.stringify(messages) });
});

test("CSV rows with long cells are read as csv-parse reads them", () => {
  const columns = ["a", "b", "c"];
  const layout = { type: "csv", delimiter: ",", columns };
  const cell = fc.tuple(awkward, fc.constantFrom("x", "long ".repeat(20)), awkward).map((parts) => parts.join(""));
  const row = fc.array(cell, { minLength: 3, maxLength: 3 });
  const write = (cells) => cells.map((text) => `"${text.replaceAll('"', '""')}"`).join(",");
  const record = (cells) => Object.fromEntries(columns.map((column, at) => [column, cells[at]]));
  fc.assert(
    fc.property(fc.array(row), fc.constantFrom("\n", "\r\n", "\r", "\n\n"), (rows, lineEnd) => {
      expect(read(rows.map(write).join(lineEnd), layout)).toEqual(rows.map(record));
    }),
    settings,
  );
  fc.assert(
    fc.property(row, damage, (cells, change) => {
      const text = damaged(write(cells).replace(/[\r\n]/g, " "), change);
      const plain = orFault(() => parse(text, { ltrim: true })[0]);
      const fits = plain !== FAULT && plain.length >= 3 && plain.slice(3).every((extra) => extra.trim() === "");
      expect(read(text, layout)).toEqual([fits ? record(plain) : FAULT]);
    }),
    { ...settings, numRuns: 2000 },
  );
});
