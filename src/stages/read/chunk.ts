import type { Position } from "../../model/errors.js";

/** How the records lie in a chunk's bytes. */
export type Layout =
  | { type: "lines" }
  /** Start and end offsets of JSON values, in pairs. */
  | { type: "values"; bounds: number[] }
  | { type: "csv"; delimiter: string; columns: string[] };

/** Whole records, not yet parsed. The bytes own their buffer, so it can be transferred to a worker. */
export interface Chunk extends Position {
  bytes: Uint8Array;
  layout: Layout;
}

/** All that the readers need to know about trace formats. */
export interface Dialect {
  /** Dotted paths at which a JSON document holds lists of records. */
  recordLists: ReadonlySet<string>;
  /** The canonical column names if these cells are a CSV header, else null. */
  header(cells: string[]): string[] | null;
}
