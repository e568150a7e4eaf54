import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  isSpace,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  skipSpace,
} from "../../model/bytes.js";
import { InputFault, Truncated } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";
import { MAX_NESTING, TOO_DEEP } from "../../model/limits.js";
import type { Chunk } from "./chunk.js";
import type { Window } from "./window.js";

export const UNFINISHED = -1;
const DEEP = -2;
/** An object this many chunks long is split, if it holds lists of records. */
const SPLIT_CHUNKS = 8;

/** Cuts the object at the front of the window into the records that it holds. */
export type Splitter = () => AsyncGenerator<Chunk>;

// Only brackets and quotes are matched here, at ten times a tokenizer's speed. The workers check the rest.
function scanValue(bytes: Buffer, start: number): number {
  const length = bytes.length;
  let depth = 0;
  for (let at = start; at < length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      for (at++; at < length; at++) {
        const inner = bytes[at];
        if (inner === QUOTE) break;
        if (inner === BACKSLASH) at++;
      }
      if (depth === 0 && at < length) return at + 1;
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (++depth > 2 * MAX_NESTING) return DEEP;
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (--depth <= 0) return at + 1 + depth;
    } else if (depth === 0 && (byte === COMMA || isSpace(byte))) return at;
  }
  return UNFINISHED;
}

/** The offset just past the JSON value at `start`, or UNFINISHED if it runs past the window. */
export function valueEnd(window: Window, start: number): number {
  const end = scanValue(window.bytes, start);
  if (end === DEEP) throw new InputFault(TOO_DEEP, window.positionAt(start));
  if (end === start) throw new InputFault("invalid JSON: expected a record", window.positionAt(start));
  return end;
}

export function truncated(window: Window, where: string): Truncated {
  return new Truncated(`the file ends ${where}; it is truncated`, window.positionAt(0));
}

/** Cuts the items of the array whose `[` was just skipped, and skips its `]`. `splitter` is asked about long items. */
export async function* cutArray(
  window: Window,
  splitter: () => Splitter | null,
  within?: JsonObject[],
): AsyncGenerator<Chunk> {
  let needsComma = false;
  let closed = false;
  while (!closed) {
    await window.peek();
    await window.topUp();
    const { bytes, chunkBytes } = window;
    const bounds: number[] = [];
    let taken = 0;
    let split: Splitter | null = null;
    while (taken < chunkBytes && !closed) {
      const start = skipSpace(bytes, taken);
      if (start === bytes.length) break;
      if (bytes[start] === CLOSE_BRACKET || (needsComma && bytes[start] === COMMA)) {
        closed = bytes[start] === CLOSE_BRACKET;
        needsComma = false;
        taken = start + 1;
        continue;
      }
      if (needsComma) throw new InputFault("invalid JSON: expected a comma or ]", window.positionAt(start));
      const end = valueEnd(window, start);
      const isLong = (end === UNFINISHED ? bytes.length : end) - start > SPLIT_CHUNKS * chunkBytes;
      if (isLong && start > 0) {
        // It is looked at again from the front of the window.
        taken = start;
        break;
      }
      split = isLong ? splitter() : null;
      if (end === UNFINISHED || split) break;
      bounds.push(start, end);
      needsComma = true;
      taken = end;
    }
    if (split) {
      yield* split();
      needsComma = true;
    } else if (bounds.length > 0) yield window.take(taken, { type: "values", bounds, within });
    else if (taken > 0) window.skip(taken);
    else if (window.ended)
      throw truncated(window, bytes.length > 0 ? "inside this record" : "before its list is closed");
    else await window.grow();
  }
}

/** Cuts objects that follow one another, as far as they are short and end within the window. Null if none does. */
export function cutObjects(window: Window): Chunk | null {
  const bounds: number[] = [];
  let taken = 0;
  while (taken < window.chunkBytes) {
    const start = skipSpace(window.bytes, taken);
    const end = window.bytes[start] === OPEN_BRACE ? valueEnd(window, start) : UNFINISHED;
    if (end === UNFINISHED || end - start > SPLIT_CHUNKS * window.chunkBytes) break;
    bounds.push(start, end);
    taken = end;
  }
  return taken > 0 ? window.take(taken, { type: "values", bounds }) : null;
}
