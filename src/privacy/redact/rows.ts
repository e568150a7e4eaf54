// Splits a line of a table into cells. The table may lie inside a JSON string or a repr, at any depth.

import { matchAt, skip } from "./masks.js";

export interface TableCell {
  start: number;
  end: number;
}

export interface TableStyle {
  delimiter: RegExp;
  /** How many a line break is written with: 0 in plain text, 1 in a JSON string, 2 in a string inside that. */
  backslashes: number;
}

export const ALIGNING_SPACES = /(?<=\S) {2,64}(?=\S)/g;
/** The first of these that a heading holds parts its columns. A tab comes late, as `cat -n` puts one in every line. */
export const DELIMITERS: readonly RegExp[] = [/[|│]/g, /,/g, /;/g, /\t|\\{1,16}t/g, ALIGNING_SPACES];

const PADDING = / {0,256}/y;
const PLAIN_LINE_END = /[\r\n]/g;
const ESCAPE_OR_QUOTE = /(?<!\\)(\\{0,255})(?:(")|(?<=\\)[nr])|[\r\n]|'(?=[)\]}]|, ?')/g;
/** Keeps the time linear. */
const LONGEST_LINE = 4096;

/** Stops after `expected` cells and one more. */
export function readCells(
  text: string,
  from: number,
  dialect: TableStyle,
  expected: number,
): { cells: TableCell[]; end: number } {
  const end = lineEnd(text, from, dialect.backslashes);
  const line = text.slice(from, end);
  const quote = `${"\\".repeat(Math.max(0, 2 * dialect.backslashes - 1))}"`;
  const cells: TableCell[] = [];
  for (let index = 0; cells.length <= expected; ) {
    const start = skip(PADDING, line, index);
    const closing = line.startsWith(quote, start) ? closingQuote(line, start + quote.length, quote) : undefined;
    const delimiter = matchAt(dialect.delimiter, line, closing ?? start);
    const cellEnd = closing ?? start + line.slice(start, delimiter?.index).trimEnd().length;
    cells.push({ start: from + start + (closing === undefined ? 0 : quote.length), end: from + cellEnd });
    if (!delimiter) break;
    index = delimiter.index + delimiter[0].length;
  }
  return { cells, end };
}

/** A line also ends with the string that holds it, whose quote has fewer backslashes than a quote in a cell. */
function lineEnd(text: string, from: number, backslashes: number): number {
  const near = text.slice(from, from + LONGEST_LINE);
  if (backslashes === 0) return from + (matchAt(PLAIN_LINE_END, near, 0)?.index ?? near.length);
  for (let stop = matchAt(ESCAPE_OR_QUOTE, near, 0); stop; stop = ESCAPE_OR_QUOTE.exec(near)) {
    const [, run, quote] = stop;
    if (run === undefined) return from + stop.index;
    // Backslashes beyond those of the escape itself belong to the last cell.
    const own = run.length % (2 * backslashes);
    if (quote ? own !== 2 * backslashes - 1 : own === backslashes) return from + stop.index + run.length - own;
  }
  return from + near.length;
}

/** CSV doubles a quote inside a cell. */
function closingQuote(line: string, from: number, quote: string): number {
  let at = line.indexOf(quote, from);
  while (at >= 0 && line.startsWith(quote, at + quote.length)) at = line.indexOf(quote, at + 2 * quote.length);
  return at < 0 ? line.length : at;
}
