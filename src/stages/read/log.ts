import { LINE_FEED } from "../../model/bytes.js";
import { InputFault } from "../../model/errors.js";
import { isObject, tryParseJson } from "../../model/json.js";
import { MEGABYTE } from "../../model/limits.js";
import type { Chunk, Dialect } from "./chunk.js";
import { cutLines } from "./json-lines.js";
import type { Window } from "./window.js";

/** All of a log goes to one worker, so that no cut can change what its lines mean. That worker holds its rows. */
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

/** Cuts a log at line ends. Each chunk but the last says that it `continues`. */
export async function* cutLog(window: Window, source: string): AsyncGenerator<Chunk> {
  for await (const chunk of cutLines(window, () => null)) {
    if (window.consumed > MAX_LOG_BYTES)
      throw new InputFault(`a session log is larger than ${MAX_LOG_BYTES / MEGABYTE} MB`, window.positionAt(0));
    await window.fill();
    yield { ...chunk, layout: { type: "log", source, continues: !window.exhausted } };
  }
}
