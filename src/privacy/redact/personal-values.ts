// Masks the value that follows a personal key in text:
//
//   "dob": "x"    {'address': {…}}    last_name=x    **Date of Birth:** x    <zip>x</zip>    my passport number is x

import { CAPITALS } from "./letters.js";
import { type Mask, type Matcher, matchAt, skip } from "./masks.js";
import { ADDRESS_PARTS, isAddressPart, isBesideAddress } from "./neighbours.js";
import { containerHolds, FIELDS, type Field, SAMPLE_CHARS } from "./personal-fields.js";
import { PERSONAL_TRIGGERS, personalField } from "./personal-keys.js";
import { containerEnd, indentedBlock, stringEnd } from "./value-ends.js";

const QUOTE = String.raw`\\{0,255}["'\x60]`;

const SEPARATOR = String.raw`=>|:=|={1,3}|[:：>]| (?:is:? |[-–] |#(?=\w)|(?<=--[\w-]{1,32} )|(?=[A-Z+(]{0,3}\d|\\{0,15}["']))`;
/** The rest of the key may be two more words, as in `social security number`, and a tag's attribute. */
const TO_SEPARATOR = new RegExp(
  String.raw`(?:[\w.’-]|'(?=s )){0,40}(?![\w’-])(?: \w{1,16}=${QUOTE}\w{0,16}${QUOTE}(?=>)|(?: [\w.]{1,16}){0,2}?(?:${QUOTE}\]?|\*\*|\(s\)| ?#)?)[ \t]{0,32}?(${SEPARATOR})`,
  "y",
);
const KEY_BEFORE = new RegExp(
  String.raw`(?<=((?:[\w.’ -]|'(?=s )){0,47}[\w.])(?:(${QUOTE})\]?|\*\*|\(s\)| ?#)?[ \t]{0,32})`,
  "y",
);
const TAG_BEFORE = /(?<=<(?:\w{1,16}:)?([\w.-]{1,48})(?: [^<>]{0,64})?)/y;
const ELEMENT_TEXT = /(?!')(?:[^<>"]{1,256}(?=<\/)|(?! )[^<>"\n]{1,256}$)/y;
const GAP = /(?:\*\*)?[ \t]{0,64}/y;
const JSON_GAP = /(?:\s|\\{1,128}[nrt]){0,64}/y;
const OPENING_QUOTE = new RegExp(String.raw`(?:[bu]|(?:new )?[A-Z]\w{0,24}\()?(${QUOTE})`, "y");
// In `"Enter your surname:", "next"` the quote after the colon opens nothing.
const AFTER_ENCLOSING_STRING = /$|[\s,)}\];:]/y;
const DATE_CALL = /(?:datetime\.)?date(?:time)?\(/y;
const JSON_NUMBER = /-?\d{1,32}(?![\w.-]| \d)/y;
const CAPITAL_OR_DIGIT = new RegExp(String.raw`[${CAPITALS}\d]`, "y");
const BLOCK_HEADER = /(?:[|>][+-]? {0,8})?(?=[\r\n]|\\{1,16}[nr])/y;
/** A YAML key or a short label. `if not address:` is neither. */
const BLOCK_KEY = /^( *(?:- )?)(?:[\w.-]+|[A-Z]\w* \w+)$/;

export const personalValues: Matcher = {
  triggers: [...PERSONAL_TRIGGERS, ...ADDRESS_PARTS],
  find(text, masks, triggerEnds) {
    let index = 0;
    for (const triggerEnd of triggerEnds()) {
      if (triggerEnd < index) continue;
      // The trigger of a short key ends in its separator, and any other in a letter.
      index = triggerEnd - 1;
      // In `Address 2: x` the first thing that could end the key does not.
      for (let tries = 0; tries < 2; tries++) {
        const separator = matchAt(TO_SEPARATOR, text, index)?.[1];
        if (!separator) break;
        index = TO_SEPARATOR.lastIndex;
        const mask =
          separator === ">" ? elementValue(text, index) : valueAfter(text, index - separator.length, separator);
        if (mask) masks.push(mask);
        if (mask || !separator.startsWith(" ")) {
          index = Math.max(index, mask?.end ?? 0);
          break;
        }
      }
    }
  },
};

function fieldAt(text: string, key: string, index: number): Field | undefined {
  return personalField(key) ?? (isAddressPart(key) && isBesideAddress(text, index) ? FIELDS.place : undefined);
}

function elementValue(text: string, start: number): Mask | undefined {
  const tag = matchAt(TAG_BEFORE, text, start - 1)?.[1];
  const field = tag && fieldAt(text, tag, start);
  return field ? ifHeld(field, text, start, skip(ELEMENT_TEXT, text, start)) : undefined;
}

function valueAfter(text: string, at: number, separator: string): Mask | undefined {
  const before = matchAt(KEY_BEFORE, text, at);
  if (!before?.[1]) return undefined;
  const keyQuote = before[2];
  // The `n` of an escaped line break is no part of the key.
  const key = /^[nrt]/.test(before[1]) && followsBackslash(text, before[1], at) ? before[1].slice(1) : before[1];
  const field = fieldAt(text, key, at);
  if (!field) return undefined;
  const isJson = keyQuote !== undefined && separator === ":";
  const start = skip(isJson ? JSON_GAP : GAP, text, at + separator.length);
  if (separator === " " && /--[\w-]+$/.test(key)) return personalValue(text, start, field);
  if (separator.startsWith(" ")) return keyQuote ? undefined : valueInProse(text, start, field, separator);
  if (isJson) return personalValue(text, start, field, keyQuote);
  if (separator === ":" && matchAt(BLOCK_HEADER, text, start))
    return blockValue(text, BLOCK_HEADER.lastIndex, field, key);
  // A bare word is a variable in `surname = other`, and prose in `Last name: as on your ticket`.
  const mayBeLowerCase = text[at - 1] !== " " && !/\w \w/.test(key) && !key.includes(".");
  const mask = personalValue(text, start, field);
  return mask?.start === start && !mayBeLowerCase && /[a-z]/.test(text.charAt(start)) && !field.isNumber
    ? undefined
    : mask;
}

function followsBackslash(text: string, key: string, at: number): boolean {
  return text[text.lastIndexOf(key, at - key.length) - 1] === "\\";
}

function valueInProse(text: string, start: number, field: Field, separator: string): Mask | undefined {
  const isQuoted = matchAt(OPENING_QUOTE, text, start) !== null;
  // "Her surname is Lee", but not "the surname is missing" or "to address 3 issues".
  const isStated = separator.length > 2 && (isQuoted || matchAt(CAPITAL_OR_DIGIT, text, start) !== null);
  return field.isNumber || isStated || (isQuoted && field === FIELDS.name)
    ? personalValue(text, start, field)
    : undefined;
}

/** The value at `start`, if it is such a datum. `jsonQuote` is its key's quote, where that makes it JSON or a repr. */
export function personalValue(text: string, start: number, field: Field, jsonQuote?: string): Mask | undefined {
  const opener = matchAt(OPENING_QUOTE, text, start)?.[1];
  if (opener) {
    const from = OPENING_QUOTE.lastIndex;
    if (!jsonQuote && matchAt(AFTER_ENCLOSING_STRING, text, from)) return undefined;
    // A string is judged by its start, so that one which is left alone is not read to its end again and again.
    const sample = text.slice(from, from + SAMPLE_CHARS);
    if (!field.holds(sample.slice(0, stringEnd(sample, 0, opener).contentEnd))) return undefined;
    return { start: from, end: stringEnd(text, from, opener).contentEnd, kind: field.kind };
  }
  if (text[start] === "[" || text[start] === "{") {
    const sample = text.slice(start, start + SAMPLE_CHARS);
    if (!containerHolds(field, sample.slice(0, containerEnd(sample, 0, jsonQuote)))) return undefined;
    return { start, end: containerEnd(text, start, jsonQuote), kind: field.kind, quote: jsonQuote };
  }
  const from = skip(DATE_CALL, text, start);
  if (!jsonQuote || from > start) return ifHeld(field, text, from, skip(field.bare, text, from));
  const number = ifHeld(field, text, start, skip(JSON_NUMBER, text, start));
  return number && { ...number, quote: jsonQuote };
}

function blockValue(text: string, lineEnd: number, field: Field, key: string): Mask | undefined {
  const indent = BLOCK_KEY.exec(key)?.[1]?.length;
  if (indent === undefined) return undefined;
  const sample = text.slice(lineEnd, lineEnd + SAMPLE_CHARS);
  const first = indentedBlock(sample, 0, indent);
  // A list under a label such as `Shipping address:` may be of anything, so only one with a digit is masked whole.
  const lines = first ? sample.slice(first.start, first.end) : "";
  if (!/\d/.test(lines) || !containerHolds(field, lines)) return undefined;
  const block = indentedBlock(text, lineEnd, indent);
  return block && { ...block, kind: field.kind };
}

export function ifHeld(field: Field, text: string, start: number, end: number): Mask | undefined {
  return end > start && field.holds(text.slice(start, end).trim()) ? { start, end, kind: field.kind } : undefined;
}
