import type { InputFault } from "../../model/errors.js";
import { type Position, Truncated } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";

/** How the records lie in a chunk's bytes. */
export type Layout =
  | { type: "lines" }
  /** Lines of a log that can only be read in order, from its start. */
  | { type: "log"; source: string; continues: boolean }
  /** Start and end offsets of JSON values, in pairs, and what had been read of the objects around them. */
  | { type: "values"; bounds: number[]; within?: JsonObject[] }
  /** Start and end offsets of messages, each JSON or binary, and perhaps compressed. */
  | { type: "frames"; bounds: number[] }
  | { type: "csv"; delimiter: string; columns: string[] };

/** Whole records, not yet parsed. The bytes own their buffer, so it can be transferred to a worker. */
export interface Chunk extends Position {
  bytes: Uint8Array;
  layout: Layout;
}

/** All that the readers need to know about trace formats. */
export interface Dialect {
  /** Dotted paths, without indexes, at which a JSON document holds lists of records. */
  recordLists: ReadonlySet<string>;
  /** The canonical column names if these cells are a CSV header, else null. */
  header(cells: string[]): string[] | null;
  /** What to tell the user about a table with these columns, which no format has. */
  advise?(columns: string[]): string;
  /** The source whose log opens with this record, if its lines depend on one another. */
  logOpenedBy?(record: JsonObject): string | undefined;
}

/** The last line or frame has no end, as when its writer is still at work. */
export class Unfinished extends Truncated {}

/** Offsets are from the start of the chunk. */
export interface RecordVisitor {
  /** A binary message comes as its bytes. */
  record(value: unknown, offset: number, text?: () => string): void;
  fault(fault: InputFault, offset: number): void;
}
