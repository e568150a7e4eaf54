// In a table between bars, masks the cell to the right of a sensitive name: `| password | x |`.

import { type Mask, type Matcher, matchAt } from "./masks.js";
import { personalField } from "./personal-keys.js";
import { classifyKey } from "./sensitive-keys.js";

interface Cell {
  start: number;
  text: string;
}

// A row opens a line or a string, which a shell's pipe does not.
const ROW_START = /\|(?<=(?:^|[\n:>]|\\n|(?:^|[\s:,[(\\])["'])[ \t]{0,16}\|)/g;
const CELL_END = /(?<!\\)\||[\r\n]|\\[nr]|"(?:[}\]]|, ?(?:\\{0,15}"|[{[]))|$/g;
const RULE_BELOW = /[ \t]{0,64}(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n)[ \t]{0,16}([|+])[ :]{0,8}-{2}/y;
const RULE_ABOVE = /(?<=-\+(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n)[ \t]{0,16}\|)/y;
const NAME = /^[*`]{0,2}([\w.' -]{1,64}):?[*`]{0,2}:?$/;

export const tableCells: Matcher = {
  triggers: ["|"],
  find(text, masks) {
    let index = 0;
    while (matchAt(ROW_START, text, index)) {
      const start = ROW_START.lastIndex;
      const { cells, end } = readRow(text, start);
      index = end;
      // With two columns and no real heading, the first pair stands where the heading would.
      const isPair = cells.length === 2 && /\d/.test(cells[1]?.text ?? "");
      if (isHeading(text, start, end) && !isPair) continue;
      for (let column = 1; column < cells.length; column++) {
        const mask = valueBeside(cells[column - 1] as Cell, cells[column] as Cell);
        if (mask) masks.push(mask);
      }
    }
  },
};

/** MySQL also draws a rule under the last row, but only the heading has one above it too. */
function isHeading(text: string, start: number, end: number): boolean {
  const edge = matchAt(RULE_BELOW, text, end)?.[1];
  return edge === "|" || (edge === "+" && matchAt(RULE_ABOVE, text, start) !== null);
}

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

function valueBeside(label: Cell, { start, text: value }: Cell): Mask | undefined {
  const name = NAME.exec(label.text)?.[1];
  // `PASS` is a test's result.
  if (!name || !value || /^pass$/i.test(name)) return undefined;
  const field = personalField(name);
  const kind = classifyKey(name) ?? (field?.holds(value) ? field.kind : undefined);
  return kind === undefined ? undefined : { start, end: start + value.length, kind };
}
