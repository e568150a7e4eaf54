// In a Markdown table, masks the cell to the right of a sensitive name, and the column under a sensitive heading.

import { type Matcher, matchAt } from "./masks.js";
import { classifyKey, KEY_STEM, type KeyKind } from "./sensitive-keys.js";

interface Cell {
  start: number;
  text: string;
}

// A row opens a line or a string, which a shell's pipe does not.
const ROW_START = /\|(?<=(?:^|[\n:>]|\\n|(?:^|[\s:,[(\\])["'])[ \t]{0,16}\|)/g;
const CELL_END = /(?<!\\)\||[\r\n]|\\[nr]|"(?:[}\]]|, ?\\{0,15}")|$/g;
const NEXT_ROW = /[ \t]{0,64}(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n)[ \t]{0,16}\|/y;
const RULE = /[ :]{0,8}-{2}[-: ]{0,256}\|/y;
const NAME = /^[*`]{0,2}([\w. -]{1,64}):?[*`]{0,2}:?$/;

export const tableCells: Matcher = {
  triggers: ["|"],
  find(text, masks) {
    if (!KEY_STEM.test(text)) return;
    let columns: (KeyKind | undefined)[] = [];
    let index = 0;
    while (matchAt(ROW_START, text, index)) {
      const isRule = matchAt(RULE, text, ROW_START.lastIndex) !== null;
      const { cells, end } = readRow(text, ROW_START.lastIndex);
      const continues = matchAt(NEXT_ROW, text, end) !== null;
      if (continues && matchAt(RULE, text, NEXT_ROW.lastIndex) && !isRule) {
        columns = cells.map(kindOf);
        // With two columns and no real heading, the first pair stands where the heading would.
        if (cells.length === 2 && columns[0] && /\d/.test(cells[1]?.text ?? "")) {
          const { start, text: value } = cells[1] as Cell;
          masks.push({ start, end: start + value.length, kind: columns[0] });
          columns = [];
        }
      } else if (!isRule) {
        cells.forEach(({ start, text: value }, column) => {
          const kind = columns[column] ?? (columns[column - 1] ? undefined : kindOf(cells[column - 1]));
          if (kind && value) masks.push({ start, end: start + value.length, kind });
        });
      }
      if (!continues) columns = [];
      index = end;
    }
  },
};

/** `end` is past the row's last bar. A cell that is still open at the end of the text may have been cut off. */
function readRow(text: string, from: number): { cells: Cell[]; end: number } {
  const cells: Cell[] = [];
  let end = from;
  while (end < text.length) {
    const stop = matchAt(CELL_END, text, end) as RegExpExecArray;
    if (stop[0] !== "|" && stop[0] !== "") break;
    const padded = text.slice(end, stop.index).trimStart();
    // What follows the last bar of a string is its closing quote, not a cell.
    if (stop[0] === "" && /^\\*["']/.test(text.slice(end, end + 256))) break;
    cells.push({ start: stop.index - padded.length, text: padded.trimEnd() });
    end = stop.index + stop[0].length;
  }
  return { cells, end };
}

function kindOf(cell: Cell | undefined): KeyKind | undefined {
  const name = cell && NAME.exec(cell.text)?.[1];
  // `PASS` is a test's result.
  const kind = name && !/^pass$/i.test(name) ? classifyKey(name) : undefined;
  return kind === "phone" ? undefined : kind;
}
