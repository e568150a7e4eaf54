import { CLOSE_BRACE, isSpace, LINE_FEED, OPEN_BRACE, skipSpace } from "./bytes.js";
import type { Chunk } from "./chunk.js";
import type { Window } from "./window.js";

/** Whether bytes that start with `{` hold one record a line. A broken first record must not change the answer. */
export function startsJsonLines(bytes: Buffer): boolean {
  const lineEnd = bytes.indexOf(LINE_FEED);
  if (lineEnd < 0) return false;
  let last = lineEnd;
  while (isSpace(bytes[last] as number)) last--;
  const next = bytes[skipSpace(bytes, lineEnd)];
  if (bytes[last] === CLOSE_BRACE) return next === undefined || !",]}".includes(String.fromCharCode(next));
  return next === OPEN_BRACE && !"[{,:".includes(String.fromCharCode(bytes[last] as number));
}

export async function* cutLines(window: Window): AsyncGenerator<Chunk> {
  for (await window.fill(); !window.exhausted; await window.fill()) {
    const { bytes, chunkBytes, ended } = window;
    const end =
      ended && bytes.length <= chunkBytes
        ? bytes.length
        : bytes.lastIndexOf(LINE_FEED, chunkBytes) + 1 || bytes.indexOf(LINE_FEED) + 1 || (ended ? bytes.length : 0);
    if (end > 0) yield window.take(end, { type: "lines" });
    else await window.grow();
  }
}
