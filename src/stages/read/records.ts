import { isUtf8 } from "node:buffer";
import { asBuffer, LINE_FEED, OPEN_BRACE, skipSpace } from "../../model/bytes.js";
import { InputFault } from "../../model/errors.js";
import { withoutNonFinite } from "../../model/exact-json.js";
import { parseJson, tryParseJson } from "../../model/json.js";
import type { RecordVisitor } from "./chunk.js";
import { type Chunk, Unfinished } from "./chunk.js";
import { visitCsv } from "./csv.js";
import { asUtf8 } from "./encoding.js";
import { GrowingLists } from "./growing-lists.js";
import { isZstd, unzstdMessage } from "./zstd.js";

const utf8 = new TextDecoder();

/**
 * How many records go through a step together. That keeps the step's code in the processor's cache, which saves a
 * tenth of the time. A frame can expand far past the size of its chunk, and a log's lines can be very long.
 */
export function groupSize({ layout }: Chunk): number {
  return layout.type === "frames" || layout.type === "log" ? 1 : 64;
}

/** Parses a chunk's records a few at a time, so that they die young, and visits them in order. */
export function visitRecords(chunk: Chunk, visitor: RecordVisitor): void {
  let visits: (() => void)[] = [];
  const visitAll = (): void => {
    for (const visit of visits) visit();
    visits = [];
  };
  const defer = (visit: () => void): void => {
    visits.push(visit);
    if (visits.length === groupSize(chunk)) visitAll();
  };
  parseRecords(chunk, {
    record: (value, offset, text) => defer(() => visitor.record(value, offset, text)),
    fault: (fault, offset) => defer(() => visitor.fault(fault, offset)),
  });
  visitAll();
}

function parseRecords(chunk: Chunk, visitor: RecordVisitor): void {
  const bytes = asBuffer(chunk.bytes);
  const { layout } = chunk;
  const lists = new GrowingLists(bytes);
  const isAllUtf8 = layout.type === "frames" || isUtf8(bytes);
  const visitValue = (start: number, end: number, isOpenLine = false): void => {
    if (!isAllUtf8) {
      visitTranscoded(bytes, start, end, visitor, isOpenLine);
      return;
    }
    const record = lists.parse(start, end);
    if (record) visitor.record(record, start, () => utf8.decode(bytes.subarray(start, end)));
    else visitJson(bytes, start, end, visitor, isOpenLine);
  };
  if (layout.type === "csv") visitCsv(bytes, layout, visitor, isAllUtf8);
  else if (layout.type === "values" || layout.type === "frames") {
    for (let index = 0; index < layout.bounds.length; index += 2) {
      const [start, end] = [layout.bounds[index] as number, layout.bounds[index + 1] as number];
      if (layout.type === "values") visitValue(start, end);
      else visitFrame(bytes, start, end, visitor);
    }
  } else {
    for (let start = skipSpace(bytes, 0), end = 0; start < bytes.length; start = skipSpace(bytes, end)) {
      end = bytes.indexOf(LINE_FEED, start);
      if (end < 0) end = bytes.length;
      visitValue(start, end, end === bytes.length);
    }
  }
}

function visitTranscoded(bytes: Buffer, start: number, end: number, visitor: RecordVisitor, isOpenLine: boolean): void {
  const record = asUtf8(bytes.subarray(start, end));
  // A line that is still being written may end inside a character.
  const isUnfinished = isOpenLine && (bytes[end - 1] as number) > 0x7f;
  if (isUnfinished || (!(record instanceof InputFault) && record.length === end - start))
    visitJson(bytes, start, end, visitor, isOpenLine);
  else if (record instanceof InputFault) visitor.fault(record, start);
  else visitJson(record, 0, record.length, placedAt(start, visitor), isOpenLine);
}

/** For a record whose bytes are not those of the file: all that is said of it is said of its start. */
function placedAt(start: number, visitor: RecordVisitor): RecordVisitor {
  return {
    record: (value, _, text) => visitor.record(value, start, text),
    fault: (fault) => visitor.fault(fault, start),
  };
}

function visitFrame(bytes: Buffer, start: number, end: number, visitor: RecordVisitor): void {
  let message = bytes.subarray(start, end);
  try {
    if (isZstd(message)) message = unzstdMessage(message);
  } catch (error) {
    visitor.fault(error as InputFault, start);
    return;
  }
  if (message[0] !== OPEN_BRACE) visitor.record(message, start);
  else visitJson(message, 0, message.length, placedAt(start, visitor));
}

function visitJson(bytes: Buffer, start: number, end: number, visitor: RecordVisitor, isOpenLine = false): void {
  const text = utf8.decode(bytes.subarray(start, end));
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    value =
      error instanceof SyntaxError && /NaN|Infinity/.test(text) ? tryParseJson(withoutNonFinite(text)) : undefined;
    if (value !== undefined) {
      visitor.record(value, start, () => text);
      return;
    }
    const index = error instanceof InputFault ? 0 : errorIndex(text);
    const endsEarly = index >= text.trimEnd().length;
    const cause = endsEarly ? "the record ends early; it is truncated" : "invalid JSON";
    const Fault = endsEarly && isOpenLine ? Unfinished : InputFault;
    const offset = Math.min(end, start + Buffer.byteLength(text.slice(0, index)));
    visitor.fault(error instanceof InputFault ? error : new Fault(cause), offset);
    return;
  }
  visitor.record(value, start, () => text);
}

/** Where JSON goes wrong. V8's message quotes the text and often has no position, so it is never shown. */
function errorIndex(text: string): number {
  const stated = statedIndex(text);
  if (stated !== null) return stated;
  let [valid, invalid] = [0, text.length];
  while (invalid - valid > 1) {
    const middle = (valid + invalid) >> 1;
    if (statedIndex(text.slice(0, middle)) === null) invalid = middle;
    else valid = middle;
  }
  return valid;
}

function statedIndex(text: string): number | null {
  try {
    JSON.parse(text);
    return text.length;
  } catch (error) {
    const { message } = error as SyntaxError;
    if (message.startsWith("Unexpected end")) return text.length;
    const position = /JSON at position (\d+)(?: \(line[^)]*\))?$/.exec(message);
    return position ? Number(position[1]) : null;
  }
}
