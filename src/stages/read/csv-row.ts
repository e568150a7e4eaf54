import { CARRIAGE_RETURN, LINE_FEED, QUOTE } from "./bytes.js";

/** Splits well-formed rows in one pass, several times faster than csv-parse, which is left to name what is wrong. */
export class RowSplitter {
  /** Where the row just split ends. */
  end = 0;
  private readonly unescaped: Buffer;

  constructor(
    private readonly bytes: Buffer,
    private readonly delimiter: number,
  ) {
    this.unescaped = Buffer.allocUnsafe(bytes.length);
  }

  /** Null if a quote is out of place. */
  split(start: number): string[] | null {
    const { bytes, delimiter, unescaped } = this;
    const { length } = bytes;
    const cells: string[] = [];
    for (let at = start; ; at++) {
      if (at < length && bytes[at] === QUOTE) {
        let size = 0;
        for (at++; ; at++) {
          if (at >= length) return null;
          const byte = bytes[at] as number;
          if (byte === QUOTE && (++at === length || bytes[at] !== QUOTE)) break;
          unescaped[size++] = byte;
        }
        cells.push(unescaped.toString("utf8", 0, size));
      } else {
        const from = at;
        for (; at < length; at++) {
          const byte = bytes[at];
          if (byte === delimiter || byte === QUOTE || byte === LINE_FEED || byte === CARRIAGE_RETURN) break;
        }
        cells.push(bytes.toString("utf8", from, at));
      }
      const next = at < length ? bytes[at] : LINE_FEED;
      if (next === delimiter) continue;
      this.end = at + 1;
      return next === LINE_FEED || next === CARRIAGE_RETURN ? cells : null;
    }
  }
}
