import { CLOSE_BRACE, isSpace, LINE_FEED, OPEN_BRACE, OPEN_BRACKET, skipSpace } from "../../model/bytes.js";
import { MEGABYTE } from "../../model/limits.js";
import type { Chunk } from "./chunk.js";
import type { Splitter } from "./json-values.js";
import type { Window } from "./window.js";

/** A longer line is read as a document. This does not follow the chunk size, which must not change a result. */
const LONG_LINE_BYTES = 16 * MEGABYTE;

export async function fillFirstLine(window: Window): Promise<void> {
  while (!window.ended && window.bytes.length < LONG_LINE_BYTES && !window.bytes.includes(LINE_FEED)) {
    await window.fill(Math.min(LONG_LINE_BYTES, 8 * window.bytes.length));
  }
}

/** Whether bytes that start with `{` hold one record a line. A broken first record must not change the answer. */
export function startsJsonLines(bytes: Buffer): boolean {
  const second = bytes.indexOf(LINE_FEED) + 1;
  return second > 0 && (isWholeRecord(bytes, 0) || isWholeRecord(bytes, second));
}

/** Whether the first line is the tail of a record and whole ones follow, as in a file that was rotated by size. */
export async function opensMidLine(window: Window): Promise<boolean> {
  await fillFirstLine(window);
  const second = window.bytes.indexOf(LINE_FEED) + 1;
  if (second === 0) return false;
  if (window.bytes[second] === OPEN_BRACE && !window.bytes.includes(LINE_FEED, second))
    await window.fill(LONG_LINE_BYTES);
  // One list on each line is whole JSON too.
  const isTail =
    window.bytes[0] !== OPEN_BRACKET ||
    window.bytes
      .toString("latin1", Math.max(0, second - 8), second)
      .trimEnd()
      .endsWith("}");
  return isTail && isWholeRecord(window.bytes, second);
}

/** The line is in braces, and what follows does not continue it. */
function isWholeRecord(bytes: Buffer, start: number): boolean {
  let last = bytes.indexOf(LINE_FEED, start);
  if (bytes[start] !== OPEN_BRACE || last < 0) return false;
  const next = bytes[skipSpace(bytes, last)];
  while (isSpace(bytes[last] as number)) last--;
  return bytes[last] === CLOSE_BRACE && (next === undefined || !",]}".includes(String.fromCharCode(next)));
}

export async function* cutLines(window: Window, splitter: () => Splitter | null): AsyncGenerator<Chunk> {
  for (await window.fill(); !window.exhausted; await window.fill()) {
    const { bytes, chunkBytes, ended } = window;
    const end =
      ended && bytes.length <= chunkBytes
        ? bytes.length
        : bytes.lastIndexOf(LINE_FEED, chunkBytes) + 1 || bytes.indexOf(LINE_FEED) + 1 || (ended ? bytes.length : 0);
    const split = end === 0 && bytes.length >= LONG_LINE_BYTES ? splitter() : null;
    if (end > 0) yield window.take(end, { type: "lines" });
    else if (split) yield* split();
    else await window.grow();
  }
}
