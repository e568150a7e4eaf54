import { InputFault } from "../../model/errors.js";
import { OPEN_BRACE, OPEN_BRACKET } from "./bytes.js";
import type { Chunk, Dialect } from "./chunk.js";
import { cutCsv } from "./csv.js";
import { cutLines, startsJsonLines } from "./json-lines.js";
import { cutArray, cutObjects } from "./json-values.js";
import { gunzipSource } from "./source.js";
import { Window } from "./window.js";

const PARQUET_MAGIC = "PAR1";
const GZIP_MAGIC = "\x1f\x8b";
const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/** The caller may pass a plain file on to the Parquet reader; for anything else this is the error. */
export class ParquetContent extends InputFault {}

function startsWith(window: Window, magic: string): boolean {
  return window.bytes.toString("latin1", 0, magic.length) === magic;
}

/** Tells the container from the content, and cuts it into chunks of whole records. */
export async function* cutChunks(raw: Window, dialect: Dialect): AsyncGenerator<Chunk> {
  let window = raw;
  await window.fill(Math.max(window.chunkBytes, PARQUET_MAGIC.length));
  if (startsWith(window, GZIP_MAGIC)) {
    window = new Window(gunzipSource(raw.rest(), raw.ended ? raw.bytes.length : undefined), raw.chunkBytes);
    await window.fill(Math.max(window.chunkBytes, PARQUET_MAGIC.length));
  }
  if (startsWith(window, PARQUET_MAGIC)) {
    throw new ParquetContent("Parquet is read from its end, so it must be a plain file, not a pipe or gzip");
  }
  if (startsWith(window, BYTE_ORDER_MARK)) window.skip(BYTE_ORDER_MARK.length);

  const first = await window.peek();
  if (first === undefined) return;
  await window.fill(Math.max(window.chunkBytes, 1024));
  // A title such as "[export]" above a CSV header is not an array.
  const isJson = first === OPEN_BRACE || /^\[\s*([[\]{"\d-]|null|$)/.test(window.bytes.toString("latin1", 0, 1024));
  yield* isJson ? cutJson(window, dialect) : cutCsv(window, dialect);
}

/** JSON Lines, or any sequence of arrays and objects, indented or not. */
async function* cutJson(window: Window, dialect: Dialect): AsyncGenerator<Chunk> {
  for (let first = await window.peek(); first !== undefined; first = await window.peek()) {
    if (first === OPEN_BRACKET) {
      window.skip(1);
      yield* cutArray(window);
      continue;
    }
    if (first !== OPEN_BRACE) throw new InputFault("invalid JSON: text follows the last record", window.positionAt(0));
    await window.topUp();
    if (!window.ended && !window.bytes.includes("\n")) await window.fill(8 * window.chunkBytes);
    if (startsJsonLines(window.bytes)) return yield* cutLines(window);
    const chunk = cutObjects(window);
    if (chunk) yield chunk;
    else yield* (await import("./json-document.js")).cutDocument(window, dialect);
  }
}
