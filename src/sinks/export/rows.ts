import { plural } from "../../model/format.js";
import { toJson } from "../../model/json-text.js";
import type { Cell, QueryColumn, QueryResult } from "../store/duckdb/user-queries.js";
import { clean, pad, width } from "../words/text.js";

// A query's result as text, one piece for each batch.

export function rowObject(columns: readonly QueryColumn[], row: readonly Cell[]): Record<string, Cell> {
  return Object.fromEntries(columns.map(({ name }, index) => [name, row[index] as Cell]));
}

function textOf(cell: Cell): string {
  return typeof cell === "object" ? toJson(cell, 0) : String(cell);
}

export async function* jsonRows({ columns, batches }: QueryResult): AsyncGenerator<string> {
  let opening = "[";
  for await (const batch of batches) {
    yield opening + batch.map((row) => `\n  ${toJson(rowObject(columns, row), 0)}`).join(",");
    opening = ",";
  }
  yield opening === "[" ? "[]\n" : "\n]\n";
}

/** What a spreadsheet would run as a formula. The full-width forms count in East Asian locales. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

/** Most cells are ids, names and times, which need no further look. */
const PLAIN = /^\w[\w .:-]*$/;

/** Text is always quoted, so that a spreadsheet that splits at semicolons cannot start a cell inside it. */
function csvText(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`;
  const safe = text.includes("\n") ? text.split(/\r?\n/).map(clean).join("\n") : clean(text);
  return `"${FORMULA.test(safe) ? "'" : ""}${safe.replaceAll('"', '""')}"`;
}

export async function* csvRows({ columns, batches }: QueryResult): AsyncGenerator<string> {
  const field = (cell: Cell, index: number): string =>
    cell === null ? "" : columns[index]?.numeric || typeof cell === "boolean" ? String(cell) : csvText(textOf(cell));
  yield `${columns.map(({ name }) => (/^\w+$/.test(name) ? name : csvText(name)))}\n`;
  for await (const batch of batches) yield batch.map((row) => `${row.map(field)}\n`).join("");
}

/** A longer value pushes the rest of its row along. Nothing is cut. */
const MAX_COLUMN_WIDTH = 60;

/** These rows set the widths, so that printing can start before the query ends. */
const MEASURED_ROWS = 1000;

/** Joins the first batches, which from a grouping may hold one row each. */
async function* withFullFirst(batches: QueryResult["batches"]): QueryResult["batches"] {
  let first: Cell[][] | null = [];
  for await (const batch of batches) {
    if (!first) yield batch;
    else if (first.push(...batch) >= MEASURED_ROWS) {
      yield first;
      first = null;
    }
  }
  if (first?.length) yield first;
}

export async function* tableRows({ columns, batches }: QueryResult): AsyncGenerator<string> {
  const header = columns.map(({ name }) => clean(name));
  let widths: number[] = [];
  let count = 0;
  const line = (cells: string[]): string =>
    `${cells
      .map((cell, index) => pad(cell, widths[index] as number, columns[index]?.numeric ? "right" : "left"))
      .join("  ")
      .trimEnd()}\n`;
  for await (const batch of withFullFirst(batches)) {
    const rows = batch.map((row) => row.map((cell) => (cell === null ? "NULL" : clean(textOf(cell)))));
    if (count === 0) {
      widths = header.map((title, index) =>
        Math.min(MAX_COLUMN_WIDTH, Math.max(width(title), ...rows.map((row) => width(row[index] as string)))),
      );
      yield line(header) + line(widths.map((size) => "-".repeat(size)));
    }
    count += rows.length;
    yield rows.map(line).join("");
  }
  yield `(${plural(count, "row")})\n`;
}
