import type { Input } from "../../inputs/input.js";
import { fileSize } from "../../inputs/input.js";
import { describeSystemError, InputFault } from "../../model/errors.js";
import type { Connection } from "../../sinks/store/duckdb/connection.js";
import type { Engine } from "../../sinks/store/duckdb/engine.js";
import type { ImportRow } from "../../sinks/store/imported/tables.js";
import type { Chunk, Dialect } from "../../stages/read/chunk.js";
import { cutChunks, holdsParquet } from "../../stages/read/containers.js";
import { cutParquet, groupBySchema } from "../../stages/read/parquet.js";
import { type ByteSource, fileSource, streamSource } from "../../stages/read/source.js";
import { Window } from "../../stages/read/window.js";

/** One input on its way into the store. */
export interface Reading {
  input: Input;
  row: ImportRow;
  isParquet: boolean;
  /** Set when a bad record has ended it, so that the rest is not read. */
  stopped: boolean;
  /** Chunks that an interrupted run has stored, or that this one has sent. */
  chunksSent: number;
}

/** A chunk of an input, or its end. `bytes` is how much more of the input, as it lies on disk, this accounts for. */
export type Delivery =
  | { reading: Reading; bytes: number; chunk: Chunk }
  | { reading: Reading; bytes: number; chunk: null; fault: InputFault | null };

export interface FeedOptions {
  chunkBytes: number;
  dialect: Dialect;
  /** For reading Parquet. */
  startEngine: () => Promise<Engine>;
}

/** Small Parquet files are read this many to a query. */
const PARQUET_GROUP_FILES = 256;
const SMALL_PARQUET_BYTES = 2_000_000;
/** Only the progress bar and the spacing of commits use this guess at how far Parquet expands. */
const PARQUET_EXPANSION = 5;

/** Cuts the inputs into chunks, with a last delivery for each input that says how it ended. */
export async function* feed(readings: readonly Reading[], options: FeedOptions): AsyncGenerator<Delivery> {
  for (const reading of readings) yield* feedText(reading, options);
  const parquet = readings.filter(({ isParquet }) => isParquet);
  if (parquet.length === 0) return;

  const engine = await options.startEngine();
  const database = await engine.connect();
  try {
    const isSmall = ({ input }: Reading): boolean => (fileSize(input) ?? 0) < SMALL_PARQUET_BYTES;
    const small = parquet.filter(isSmall);
    for (let start = 0; start < small.length; start += PARQUET_GROUP_FILES) {
      const byPath = new Map(
        small.slice(start, start + PARQUET_GROUP_FILES).map((reading) => [reading.input.path, reading]),
      );
      for (const paths of await groupBySchema(database, [...byPath.keys()])) {
        yield* feedParquet(
          database,
          paths.map((path) => byPath.get(path) as Reading),
          options.chunkBytes,
        );
      }
    }
    for (const reading of parquet) if (!isSmall(reading)) yield* feedParquet(database, [reading], options.chunkBytes);
  } finally {
    await database.close();
    engine.close();
  }
}

function openBytes({ content }: Input): ByteSource {
  if (content.type === "export") throw new TypeError("An exported store is merged, not read.");
  return content.type === "file" ? fileSource(content.path, content.size) : streamSource(content.open());
}

/** A Parquet file is only marked, and read later with the others. */
async function* feedText(reading: Reading, { chunkBytes, dialect }: FeedOptions): AsyncGenerator<Delivery> {
  const size = fileSize(reading.input);
  let source: ByteSource | undefined;
  let raw: Window | undefined;
  let counted = 0;
  let fault: InputFault | null = null;
  const newBytes = (): number => {
    const before = counted;
    counted = raw?.consumed ?? 0;
    return counted - before;
  };
  try {
    source = openBytes(reading.input);
    raw = new Window(source, chunkBytes);
    reading.isParquet = size !== null && (await holdsParquet(raw));
    if (reading.isParquet) return;
    let index = 0;
    for await (const chunk of cutChunks(raw, dialect)) {
      if (reading.stopped) break;
      if (index++ >= reading.chunksSent) yield { reading, bytes: newBytes(), chunk };
    }
  } catch (error) {
    fault = error instanceof InputFault ? error : new InputFault(describeSystemError(error));
  } finally {
    source?.close?.();
  }
  yield { reading, bytes: size === null ? newBytes() : size - counted, chunk: null, fault };
}

async function* feedParquet(database: Connection, group: Reading[], chunkBytes: number): AsyncGenerator<Delivery> {
  const progress = group.map((reading) => ({ reading, index: 0, left: fileSize(reading.input) ?? 0 }));
  let fault: InputFault | null = null;
  try {
    for await (const { file, chunk } of cutParquet(
      database,
      group.map(({ input }) => input.path),
      chunkBytes,
    )) {
      const current = progress[file] as (typeof progress)[number];
      const { reading } = current;
      if (reading.stopped && group.length === 1) break;
      if (current.index++ < reading.chunksSent) continue;
      const bytes = Math.min(current.left, Math.round(chunk.bytes.length / PARQUET_EXPANSION));
      current.left -= bytes;
      reading.chunksSent++;
      yield { reading, bytes, chunk };
    }
  } catch (error) {
    if (!(error instanceof InputFault)) throw error;
    fault = error;
  }
  for (const { reading, left } of progress) {
    // One bad file fails its whole query, so each goes on alone from where it had got to.
    if (fault && group.length > 1) yield* feedParquet(database, [reading], chunkBytes);
    else yield { reading, bytes: left, chunk: null, fault };
  }
}
