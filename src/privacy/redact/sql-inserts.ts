// Masks the values of sensitive columns in `INSERT INTO users (id, password) VALUES (1, 'x'), (2, 'y')`.

import { type ColumnMeaning, columnOf } from "./columns.js";
import { type Mask, type Matcher, matchAt } from "./masks.js";

const SPACE = String.raw`(?:\s|\\{1,16}[nrt]){0,64}`;
const INSERT = new RegExp(
  String.raw`insert into [^\s(]{1,128}${SPACE}\(([^()]{1,1024})\)${SPACE}values${SPACE}\(`,
  "gi",
);
/** A string, or anything else such as `7` or `now()`, and then what ends it. */
const VALUE = new RegExp(
  String.raw`${SPACE}(?:[EN]?'((?:[^']|''){0,1024})(?:'|$)|(?:[^,()']|\([^()]{0,256}\)){1,64})${SPACE}([,)]|$)`,
  "y",
);
const NEXT_ROW = new RegExp(String.raw`,${SPACE}\(`, "y");

export const sqlInserts: Matcher = {
  triggers: ["insert into"],
  find(text, masks) {
    for (let insert = matchAt(INSERT, text, 0); insert; insert = INSERT.exec(text)) {
      const names = (insert[1] ?? "").split(",").map((name) => name.replace(/\\[nrt]|\W/g, ""));
      const columns = names.map((name) => columnOf(name, names));
      if (columns.some(Boolean)) INSERT.lastIndex = maskRows(text, INSERT.lastIndex, columns, masks);
    }
  },
};

function maskRows(text: string, from: number, columns: readonly ColumnMeaning[], masks: Mask[]): number {
  let index = from;
  let position = 0;
  for (let value = matchAt(VALUE, text, index); value; value = matchAt(VALUE, text, index)) {
    const [, content, ending] = value;
    const column = columns[position++];
    if (content && column?.holds(content)) {
      const start = text.indexOf("'", index) + 1;
      masks.push({ start, end: start + content.length, kind: column.kind });
    }
    index = VALUE.lastIndex;
    if (ending === ",") continue;
    if (!matchAt(NEXT_ROW, text, index)) break;
    index = NEXT_ROW.lastIndex;
    position = 0;
  }
  return index;
}
