// A `value` whose real key is the `name` beside it, in either order:
//
//   - name: DB_PASSWORD        {name: DB_PASSWORD, value: x}        <add key="Password" value="x"/>
//     value: x                 ParameterKey=DbPassword,ParameterValue=x        --name /db/password --value x

import { secretAfterLabel } from "./keyed-values.js";
import { LINE_START, type Mask, type Matcher, matchAt, skip } from "./masks.js";
import { personalField } from "./personal-keys.js";
import { personalValue } from "./personal-values.js";
import { classifyKey } from "./sensitive-keys.js";

const QUOTE = String.raw`\\{0,15}["']`;
const WORD_START = String.raw`(?<=^|\W|\\[nt]|Parameter)`;

const VALUE_KEY = new RegExp(`value(?<=${WORD_START}value)(?:(${QUOTE})? {0,16}([:=>])|(?<=--value) )`, "gi");
const LABEL = new RegExp(
  String.raw`${WORD_START}(?:name|key)(?:(?:${QUOTE})? {0,16}[:=>] {0,16}|(?<=--name) )(?:${QUOTE})?([\w./-]{1,128})`,
  "gi",
);
/** A brace, an item of a list, a blank line, the end of an element or another value. */
const RECORD_EDGE = new RegExp(
  String.raw`[{}]|-(?<=${LINE_START}-) |\n\n|\\n\\n|/>|</(?!name|key|value)|${WORD_START}(?<!</)value(?:${QUOTE})? ?[:=>]`,
  "gi",
);
const GAP = / {0,16}/y;
const TO_NEXT_FIELD = /[^\s,}"'<\\]{1,256}/y;
/** How far from a value its name is looked for. */
const REACH = 160;

export const labelledValues: Matcher = {
  triggers: [
    "--value",
    ...[":", "=", " =", "  ", ">", '":', '" :', "':", '\\"', "\\\\"].map((ending) => `value${ending}`),
  ],
  find(text, masks) {
    let index = 0;
    for (let key = matchAt(VALUE_KEY, text, 0); key; key = matchAt(VALUE_KEY, text, index)) {
      index = skip(GAP, text, VALUE_KEY.lastIndex);
      const label = labelBefore(text, key.index) ?? labelAfter(text, index);
      const mask = label === undefined ? undefined : valueUnder(label, text, key, index);
      if (!mask || mask.end <= mask.start) continue;
      masks.push(mask);
      index = mask.end;
    }
  },
};

function valueUnder(label: string, text: string, key: RegExpExecArray, start: number): Mask | undefined {
  const [, quote, separator] = key;
  const field = personalField(label);
  if (field) return personalValue(text, start, field, separator === ":" ? quote : undefined);
  if (classifyKey(label) !== "secret") return undefined;
  const mask = secretAfterLabel(text, key.index, key.index + "value".length, start);
  // Inside braces or a tag, a bare value ends where the next field begins.
  const isInline =
    separator === ">" || (separator === ":" && !quote && /[{,] ?$/.test(text.slice(key.index - 2, key.index)));
  return isInline && mask?.start === start ? { ...mask, end: skip(TO_NEXT_FIELD, text, start) } : mask;
}

function labelBefore(text: string, end: number): string | undefined {
  const near = text.slice(Math.max(0, end - REACH), end);
  let start = 0;
  while (matchAt(RECORD_EDGE, near, start)) start = RECORD_EDGE.lastIndex;
  let label: string | undefined;
  for (let match = matchAt(LABEL, near, start); match; match = LABEL.exec(near)) label = match[1];
  return label;
}

function labelAfter(text: string, start: number): string | undefined {
  const near = text.slice(start, start + REACH);
  const label = matchAt(LABEL, near, 0);
  return label && label.index < (matchAt(RECORD_EDGE, near, 0)?.index ?? REACH) ? label[1] : undefined;
}
