import { LINE_FEED } from "../../model/bytes.js";
import { InputFault } from "../../model/errors.js";
import { isObject, tryParseJson } from "../../model/json.js";
import { MEGABYTE } from "../../model/limits.js";
import type { Chunk, Dialect } from "./chunk.js";
import type { Window } from "./window.js";

/** A log goes to one worker whole, so that no cut can change what its lines mean. */
const MAX_LOG_BYTES = 1024 * MEGABYTE;
/** A broken first line must not hide what the file is. */
const OPENING_LINES = 3;

/** The source whose log the window opens, if it opens one. */
export function logSource({ bytes, ended }: Window, dialect: Dialect): string | undefined {
  if (!dialect.logOpenedBy) return undefined;
  for (let line = 0, start = 0; line < OPENING_LINES; line++) {
    const end = bytes.indexOf(LINE_FEED, start) + 1 || (ended ? bytes.length : 0);
    if (end <= start) break;
    const record = tryParseJson(bytes.toString("utf8", start, end));
    if (isObject(record)) return dialect.logOpenedBy(record);
    start = end;
  }
  return undefined;
}

export async function cutLog(window: Window, source: string): Promise<Chunk> {
  await window.fill(MAX_LOG_BYTES + 1);
  if (!window.ended) {
    throw new InputFault(`a session log is larger than ${MAX_LOG_BYTES / MEGABYTE} MB`, window.positionAt(0));
  }
  return window.take(window.bytes.length, { type: "log", source });
}
