// Masks the columns under sensitive headings in CSV, TSV, Markdown and the tables that database clients print:
//
//   id,password       id | password       | id | dob        |
//   1,x              ----+---------       +----+------------+
//                      1 | x              |  1 | 1990-01-31 |

import { type Mask, type Matcher, matchAt, skip } from "./masks.js";
import { fieldAmong } from "./neighbours.js";
import type { Field } from "./personal-fields.js";
import { PERSONAL_TRIGGERS } from "./personal-keys.js";
import { ALIGNING_SPACES, DELIMITERS, readCells, type TableCell, type TableStyle } from "./rows.js";
import { classifyKey, KEY_STEMS } from "./sensitive-keys.js";

export type ColumnMeaning = Pick<Field, "kind" | "holds"> | undefined;

/** A line break after a delimiter and a short last cell. Few lines of prose or code pass, so the rest seldom runs. */
const HEADING_END =
  /(?:\n|\\n)(?<=(?:[|│] {0,8}|(?:[,;|│\t]|\\t|\S {2}) {0,32}(?:\\{0,15}")?[A-Za-z_#][\w #'()/-]{0,40}(?:\\{0,15}")?)(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n))/g;
const HEADING_LINE = /(?<=((?:\\{1,16}[t"]|[\w .,;|│\t'"#()/*-]){3,400})(?:\r|\\{1,16}r)?)(?<!\n|[,;])/y;
const HEADING =
  /^[*`]{0,2}(?:\d{1,6}\t)?(#|(?:[A-Za-z_][\w.#'/-]{0,40}(?: [\w.#'()/-]{1,20}){0,3})?|\d{1,6})[*`]{0,2}$/;
const QUOTES = /(?<!\\)(\\*)"|(?<=^|[ ,(])'/g;
const LONE_HEADING = /---(?<=(?:^|[\n"']|\\n) {1,64}(\w{1,40}) {0,64}(?:\n|\\{1,16}n)---)-*/g;
const LONE_ROW = /(?:\n|\\{1,16}n) {1,64}([^\r\n"\\]{1,1024})/y;
const NEXT_LINE = /(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n)/y;
const RULE = /[ |+:├╞]{0,8}[-─═=]{2}[-─═=+|: ┼┤╪╡]{0,1024}(?=$|[\r\n\\"'])/y;
/** A `name` column is masked beside this one. The word alone is in too much prose to be a trigger. */
const EMAIL_HEADINGS = [",", ";", "|", "| ", "\t", "\\t", '"']
  .map((delimiter) => `${delimiter}email`)
  .concat("email,", "email |");
const EMPTY_CELL = /^(?:null|none|nan|-|\\+N)$/i;

export const tableColumns: Matcher = {
  triggers: [...KEY_STEMS, ...PERSONAL_TRIGGERS, ...EMAIL_HEADINGS],
  find(text, masks) {
    for (let index = 0; matchAt(HEADING_END, text, index); ) {
      index = HEADING_END.lastIndex;
      index = maskTable(text, index, masks) ?? index;
    }
    maskLoneColumns(text, masks);
  },
};

/** If the line that ends just before `firstRow` is a sensitive heading, masks its table and tells where that ends. */
function maskTable(text: string, firstRow: number, masks: Mask[]): number | undefined {
  let lineEnd = firstRow - 1;
  while (text[firstRow - 1] === "n" && text[lineEnd - 1] === "\\" && firstRow - lineEnd < 16) lineEnd--;
  const backslashes = firstRow - 1 - lineEnd;
  const line = headingLine(text, lineEnd, backslashes);
  const delimiter = line && DELIMITERS.find((pattern) => matchAt(pattern, line, 0));
  if (!delimiter) return undefined;
  const headings = readHeadings(line, delimiter);
  const columns = headings?.map((heading) => columnOf(heading, headings));
  if (!headings || !columns?.some(Boolean)) return undefined;
  if (!isHeadingRow(headings, delimiter, matchAt(RULE, text, firstRow) !== null)) return undefined;
  return maskRows(text, firstRow, columns, { delimiter, backslashes }, masks);
}

function isHeadingRow(headings: readonly string[], delimiter: RegExp, hasRule: boolean): boolean {
  const named = headings.filter(Boolean);
  // `| password | hunter2 |` is a name and its value, even where a heading would stand.
  if (named.length === 2 && /^[^\s\d]*\d/.test(named[1] ?? "") && !columnOf(named[1] ?? "", named)) return false;
  if (headings[0] === "" && headings.at(-1) === "") return hasRule;
  // Code is aligned with spaces too.
  if (delimiter === ALIGNING_SPACES && !hasRule && named.some((heading) => /[a-z]/.test(heading))) return false;
  return named.length > 1;
}

/** psql prints a single column with no delimiter: a heading, a rule, and rows that begin with a space. */
function maskLoneColumns(text: string, masks: Mask[]): void {
  for (let rule = matchAt(LONE_HEADING, text, 0); rule; rule = LONE_HEADING.exec(text)) {
    const column = columnOf(rule[1] ?? "", []);
    let row = column && matchAt(LONE_ROW, text, LONE_HEADING.lastIndex);
    for (; row; row = LONE_ROW.exec(text)) {
      maskCells(
        text,
        [{ start: LONE_ROW.lastIndex - (row[1] ?? "").length, end: LONE_ROW.lastIndex }],
        [column],
        masks,
      );
    }
  }
}

function headingLine(text: string, end: number, backslashes: number): string | undefined {
  const line = matchAt(HEADING_LINE, text, end)?.[1];
  if (!line) return undefined;
  // The `n` of an escaped line break is no part of it.
  let start = text[end - line.length - 1] === "\\" ? 1 : 0;
  // In `"a","id,password\n` the table begins with its string, whose quote has fewer backslashes than a cell's.
  for (let quote = backslashes > 0 && matchAt(QUOTES, line, 0); quote; quote = QUOTES.exec(line)) {
    if ((quote[1]?.length ?? 0) < 2 * backslashes - 1) start = QUOTES.lastIndex;
  }
  return line.slice(start);
}

function readHeadings(line: string, delimiter: RegExp): string[] | undefined {
  const cells = line.trim().split(delimiter);
  const headings = cells.map((cell) => HEADING.exec(cell.replace(/\\*"/g, "").trim())?.[1]);
  return headings.every((heading) => heading !== undefined) ? headings : undefined;
}

export function columnOf(heading: string, headings: readonly string[]): ColumnMeaning {
  // `PASS` is a test's result, unless it stands beside an account.
  const kind =
    /^pass$/i.test(heading) && !headings.some((other) => /user|login|email/i.test(other))
      ? undefined
      : classifyKey(heading);
  return kind ? { kind, holds: (value) => !EMPTY_CELL.test(value) } : fieldAmong(heading, headings);
}

function maskRows(
  text: string,
  from: number,
  columns: readonly ColumnMeaning[],
  dialect: TableStyle,
  masks: Mask[],
): number {
  let done = from;
  for (let start = from; ; ) {
    let end = skip(RULE, text, start);
    if (end === start) {
      const row = readCells(text, start, dialect, columns.length);
      end = row.end;
      // The last row of a text may have been cut off.
      const isLast = !matchAt(NEXT_LINE, text, end);
      if (row.cells.length > columns.length || (row.cells.length < columns.length && !isLast)) return done;
      if (row.cells.length > 1 || end === text.length) maskCells(text, row.cells, columns, masks);
    }
    done = end;
    start = skip(NEXT_LINE, text, end);
    if (start === end) return done;
  }
}

function maskCells(text: string, cells: readonly TableCell[], columns: readonly ColumnMeaning[], masks: Mask[]): void {
  cells.forEach(({ start, end }, index) => {
    const column = columns[index];
    if (end > start && column?.holds(text.slice(start, end))) masks.push({ start, end, kind: column.kind });
  });
}
