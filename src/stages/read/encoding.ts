import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { InputFault, UnknownShape } from "../../model/errors.js";

const UNDECODABLE =
  "the text cannot be decoded as UTF-8, Windows-1252, or UTF-16 with a byte-order mark; save the file as UTF-8";
const UNMARKED_UTF16 = /^([\n\r -~]\0){4}|^(\0[\n\r -~]){4}/;
const BYTE_ORDER_MARKS: Partial<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

/** Windows-1252 has no such character, and no Western word has five accents in a row. Other code pages read so. */
const NOT_WESTERN = /[\u0080-\u009f\ufffd]|[^\0-\x7f]{5}|Ã[^\0-\x7f]|â€/;

/** Null unless the bytes open with the mark of UTF-16, as PowerShell's `>` writes it. */
export function utf16Of(head: Buffer): string | null {
  if (UNMARKED_UTF16.test(head.toString("latin1", 0, 8))) throw new UnknownShape(UNDECODABLE);
  return BYTE_ORDER_MARKS[head.toString("hex", 0, 2)] ?? null;
}

export async function* transcoded(pieces: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      throw new InputFault(UNDECODABLE);
    }
  };
  for await (const piece of pieces) yield decode(piece);
  yield decode();
}

/** One record as UTF-8. Excel and PowerShell's `Set-Content` write Windows-1252, which has no mark. */
export function asUtf8(record: Buffer): Buffer | InputFault {
  if (isUtf8(record)) return record;
  // Loaded on use. Node 20's own decoder reads this code page as Latin-1, which loses € and curly quotes.
  const { decode }: typeof import("iconv-lite") = createRequire(import.meta.url)("iconv-lite");
  const text = decode(record, "windows-1252");
  return NOT_WESTERN.test(text) ? new InputFault(UNDECODABLE) : Buffer.from(text);
}
