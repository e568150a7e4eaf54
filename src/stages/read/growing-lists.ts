import { COMMA } from "../../model/bytes.js";
import { isObject, type JsonObject, parseJson } from "../../model/json.js";

// An export holds each prompt as a JSON list inside a string, and each prompt of a run repeats the one before it:
//
//   {"input": "[{\"role\": …}]", …}
//   {"input": "[{\"role\": …},{\"role\": …}]", …}
//
// Comparing the repeated bytes is far faster than decoding and parsing them again.

/** A quote in a string is escaped, so these can only be a string's ends. */
const OPENING = Buffer.from('"[{\\"');
const CLOSING = Buffer.from(']"');
/** Shorter records and lists are parsed faster than they are searched. */
const MIN_BYTES = 2048;
/** So many runs may be interleaved. */
const MAX_REMEMBERED = 64;
const MAX_BYTES = 1 << 20;
/** Stands in for the list while the rest of the record is parsed. No input can hold it, except by chance. */
const STAND_IN = crypto.randomUUID();

interface List {
  start: number;
  /** In bytes, without the closing bracket. */
  length: number;
  text: string;
}

/** Parses the records of one chunk, reading only what each list adds to an earlier one. It never changes a result. */
export class GrowingLists {
  private readonly earlier: List[] = [];

  constructor(private readonly bytes: Buffer) {}

  /** Null if the record has no long list at its top level, or is not valid. */
  parse(start: number, end: number): JsonObject | null {
    if (end - start < MIN_BYTES || end - start > MAX_BYTES) return null;
    const { bytes, earlier } = this;
    const line = bytes.subarray(0, end);
    const open = line.indexOf(OPENING, start) + 1;
    if (open === 0) return null;
    const known = earlier.findLastIndex((list) => this.continues(list, open, end));
    const { length = 0, text: repeated = "" } = earlier[known] ?? {};
    const close = line.indexOf(CLOSING, open + length);
    if (close - open < MIN_BYTES) return null;
    try {
      const record = parseJson(bytes.toString("utf8", start, open) + STAND_IN + bytes.toString("utf8", close + 1, end));
      if (!isObject(record)) return null;
      for (const key in record) {
        if (record[key] !== STAND_IN) continue;
        const added = bytes.toString("utf8", known < 0 ? open - 1 : open + length, close + CLOSING.length);
        const text: string = known < 0 ? JSON.parse(added) : repeated.slice(0, -1) + JSON.parse(`"${added}`);
        if (known >= 0 || earlier.length === MAX_REMEMBERED) earlier.splice(Math.max(0, known), 1);
        earlier.push({ start: open, length: close - open, text });
        record[key] = text;
        return record;
      }
    } catch {
      // Parsing the whole record says what is wrong with it.
    }
    return null;
  }

  private continues({ start, length }: List, open: number, end: number): boolean {
    const { bytes } = this;
    return (
      open + length < end &&
      bytes[open + length] === COMMA &&
      bytes.compare(bytes, start, start + length, open, open + length) === 0
    );
  }
}
