import { InputFault } from "../../model/errors.js";
import { withoutNonFinite } from "../../model/exact-json.js";
import { parseJson, tryParseJson } from "../../model/json.js";
import { asBuffer, LINE_FEED, OPEN_BRACE, skipSpace } from "./bytes.js";
import { type Chunk, Unfinished } from "./chunk.js";
import { visitCsv } from "./csv.js";
import { isZstd, unzstdMessage } from "./zstd.js";

/** Offsets are from the start of the chunk. */
export interface RecordVisitor {
  /** A binary message comes as its bytes. */
  record(value: unknown, offset: number, text?: string): void;
  fault(fault: InputFault, offset: number): void;
}

const utf8 = new TextDecoder();

/** Parses a chunk's records one at a time, so that each is garbage before the next is read. */
export function visitRecords(chunk: Chunk, visitor: RecordVisitor): void {
  const bytes = asBuffer(chunk.bytes);
  const { layout } = chunk;
  if (layout.type === "csv") visitCsv(bytes, layout, visitor);
  else if (layout.type === "values" || layout.type === "frames") {
    const visit = layout.type === "values" ? visitJson : visitFrame;
    for (let index = 0; index < layout.bounds.length; index += 2) {
      visit(bytes, layout.bounds[index] as number, layout.bounds[index + 1] as number, visitor);
    }
  } else {
    for (let start = skipSpace(bytes, 0), end = 0; start < bytes.length; start = skipSpace(bytes, end)) {
      end = bytes.indexOf(LINE_FEED, start);
      if (end < 0) end = bytes.length;
      visitJson(bytes, start, end, visitor, end === bytes.length);
    }
  }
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
  else {
    visitJson(message, 0, message.length, {
      record: (value, _, text) => visitor.record(value, start, text),
      fault: (fault) => visitor.fault(fault, start),
    });
  }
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
      visitor.record(value, start, text);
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
  visitor.record(value, start, text);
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
