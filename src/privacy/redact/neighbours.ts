// `city` and `name` are personal only in some company:
//
//   {"city": "Oslo", "zip": "0150"}              but not  get_weather({"city": "Oslo"})
//   {"name": "Ann Lee", "email": "…"}            but not  {"name": "Travel Agent", "tools": […]}
//   {"passengers": [{"name": "Ann Lee"}]}        {"name": {"first": "Ann", "last": "Lee"}}

import { anyWord } from "../../model/patterns.js";
import { type Matcher, matchAt } from "./masks.js";
import { FIELDS, type Field, SPACED_NAME } from "./personal-fields.js";
import { PEOPLE, personalField } from "./personal-keys.js";
import { containerEnd, indentedBlock } from "./value-ends.js";

const QUOTE = String.raw`\\{0,15}["']`;
const KEY_END = `(?:${QUOTE}|\\*\\*)? ?[:=>]`;

export const ADDRESS_PARTS = ["city", "town", "locality", "suburb", "line1", "line2", "line_1", "line_2"];
const ADDRESS_PART = new RegExp(String.raw`(?:^|[\s.-])(?:${ADDRESS_PARTS.join("|")})$`, "i");
const ADDRESS_WORD = `${anyWord("street address addr zip postal postcode")}[\\w ]{0,10}`;
const PERSON_WORD = `${anyWord("e-?mail dob birth ssn passport")}[\\w ]{0,10}`;
const PERSON = `${anyWord(PEOPLE.join(" "))}s?`;
const NAME_PART = anyWord("first last given family");

const ADDRESS_KEY = new RegExp(ADDRESS_WORD + KEY_END, "i");
const PERSON_KEY = new RegExp(PERSON_WORD + KEY_END, "i");
const IS_ADDRESS_KEY = new RegExp(`${ADDRESS_WORD}$`, "i");
const IS_PERSON_KEY = new RegExp(`${PERSON_WORD}$`, "i");
const IS_PERSON = new RegExp(`${PERSON}$`, "i");
const IS_NAME_PART = new RegExp(`^${NAME_PART}$`, "i");
const PERSON_BEFORE = new RegExp(
  String.raw`${PERSON}(?:(?:${QUOTE})?:|[(>])(?:[\s[{<-]|\\{1,8}n){0,32}(?:${QUOTE})?$`,
  "i",
);

/** How far from a key its neighbours are looked for. */
const REACH = 200;

export function isAddressPart(key: string): boolean {
  return ADDRESS_PART.test(key);
}

export function isBesideAddress(text: string, index: number): boolean {
  return ADDRESS_KEY.test(recordAround(text, index));
}

/** The field of a key in a parsed object or a table's heading, given the other keys and the key above them. */
export function fieldAmong(key: string, keys: readonly string[], parentKey = ""): Field | undefined {
  const field = personalField(key);
  if (field) return field;
  if (isAddressPart(key)) return keys.some((other) => IS_ADDRESS_KEY.test(other)) ? FIELDS.place : undefined;
  if (!isNameKey(key)) return undefined;
  return IS_PERSON.test(parentKey) || keys.some((other) => IS_PERSON_KEY.test(other)) ? FIELDS.spacedName : undefined;
}

/** As in `"name": {"first": "Ann", "last": "Lee"}`. */
export function isNameInParts(key: string, value: unknown): boolean {
  return (
    isNameKey(key) && typeof value === "object" && Object.keys(value ?? {}).some((part) => IS_NAME_PART.test(part))
  );
}

function isNameKey(key: string): boolean {
  return key.length === 4 && key.toLowerCase() === "name";
}

const LINE_BREAK = String.raw`(?:\n|\\{1,16}n)`;
/** `name`, and then a person's name, or its parts in braces or in a YAML block. */
const NAME_FIELD = new RegExp(
  String.raw`(?:ame|AME)(?<=(?:^|[^\w ]|\\n|[^\w] )[Nn]...)(?:(${QUOTE})|\*\*)? ?[:=>](?:\*\*)? ?` +
    String.raw`(?:(?:${QUOTE})?(${SPACED_NAME})(?![\w:])|(?=\{(?:[^{}]{0,64}\W)?${NAME_PART}${KEY_END})|(?=${LINE_BREAK}( {1,32})${NAME_PART}:))`,
  "g",
);

const NAME_OWNER_ENDINGS = ['":', "':", '\\":', "\\\\", ":", "(", ">", "s"];

export const namesOfPeople: Matcher = {
  triggers: [
    ..."email e-mail dob birth ssn passport".split(" "),
    // The end of each word is enough. Not `user"`, which every `"role":"user"` holds.
    ...[...PEOPLE, "first", "last", "given", "family"].flatMap((word) =>
      NAME_OWNER_ENDINGS.map((ending) => word.slice(-4) + ending),
    ),
  ],
  find(text, masks) {
    for (let match = matchAt(NAME_FIELD, text, 0); match; match = NAME_FIELD.exec(text)) {
      const [, quote, name, indent] = match;
      const end = NAME_FIELD.lastIndex;
      const keyStart = match.index - 1;
      if (indent !== undefined) {
        const block = indentedBlock(text, end, indent.length - 1);
        if (block) masks.push({ ...block, kind: "name" });
        NAME_FIELD.lastIndex = block?.end ?? end;
      } else if (name === undefined) {
        NAME_FIELD.lastIndex = containerEnd(text, end, quote);
        masks.push({ start: end, end: NAME_FIELD.lastIndex, kind: "name", quote });
      } else if (
        PERSON_KEY.test(recordAround(text, keyStart)) ||
        PERSON_BEFORE.test(text.slice(Math.max(0, keyStart - 64), keyStart))
      ) {
        masks.push({ start: end - name.length, end, kind: "name" });
      }
    }
  },
};

/** The text near `index` that lies within the same braces. */
function recordAround(text: string, index: number): string {
  let start = index;
  for (let depth = 0; start > Math.max(0, index - REACH); start--) {
    if (text[start - 1] === "}") depth++;
    else if (text[start - 1] === "{" && depth-- === 0) break;
  }
  let end = index;
  for (let depth = 0; end < Math.min(text.length, index + REACH); end++) {
    if (text[end] === "{") depth++;
    else if (text[end] === "}" && depth-- === 0) break;
  }
  return text.slice(start, end);
}
