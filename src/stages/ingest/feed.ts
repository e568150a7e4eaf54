import { closeSync, createReadStream, openSync } from "node:fs";
import { InputFault } from "../../model/errors.js";
import type { Database } from "../../sinks/store/database.js";
import type { ImportRow } from "../../sinks/store/raw-tables.js";
import type { Chunk, Dialect } from "../read/chunk.js";
import { cutChunks, ParquetContent } from "../read/containers.js";
import { describeSystemError, type Input } from "../read/inputs.js";
import { cutParquet, groupBySchema } from "../read/parquet.js";
import { type ByteSource, fileSource, streamSource } from "../read/source.js";
import { Window } from "../read/window.js";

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

/** `bytes` is how much more of the input, as it lies on disk, this step accounts for. */
export type Step =
  | { reading: Reading; bytes: number; chunk: Chunk }
  | { reading: Reading; bytes: number; chunk: null; fault: InputFault | null };

export interface FeedOptions {
  chunkBytes: number;
  dialect: Dialect;
  stdin: () => AsyncIterable<Uint8Array | string>;
  openDatabase: () => Promise<Database>;
}

/** Small Parquet files are read this many to a query. */
const PARQUET_GROUP_FILES = 256;
const SMALL_PARQUET_BYTES = 2_000_000;
/** Only the progress bar and the spacing of commits use this guess at how far Parquet expands. */
const PARQUET_EXPANSION = 5;

/** Cuts the inputs into chunks, with a last step for each input that says how it ended. */
export async function* feed(readings: readonly Reading[], options: FeedOptions): AsyncGenerator<Step> {
  for (const reading of readings) yield* feedText(reading, options);
  const parquet = readings.filter(({ isParquet }) => isParquet);
  if (parquet.length === 0) return;

  const database = await options.openDatabase();
  try {
    const isSmall = ({ input }: Reading): boolean => (input.file?.size ?? 0) < SMALL_PARQUET_BYTES;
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
    database.close();
  }
}

async function* feedText(reading: Reading, { chunkBytes, dialect, stdin }: FeedOptions): AsyncGenerator<Step> {
  const { path, file } = reading.input;
  let fd: number | undefined;
  let raw: Window | undefined;
  let counted = 0;
  let fault: InputFault | null = null;
  const newBytes = (): number => {
    const before = counted;
    counted = raw?.consumed ?? 0;
    return counted - before;
  };
  try {
    let source: ByteSource;
    if (file) {
      fd = openSync(path, "r");
      source = fileSource(fd, file.size);
    } else source = streamSource(path.startsWith("-") ? stdin() : createReadStream(path));
    raw = new Window(source, chunkBytes);
    let index = 0;
    for await (const chunk of cutChunks(raw, dialect)) {
      if (reading.stopped) break;
      if (index++ >= reading.chunksSent) yield { reading, bytes: newBytes(), chunk };
    }
  } catch (error) {
    reading.isParquet = error instanceof ParquetContent && file !== null && raw?.consumed === 0;
    if (reading.isParquet) return;
    fault = error instanceof InputFault ? error : new InputFault(describeSystemError(error));
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  yield { reading, bytes: file ? file.size - counted : newBytes(), chunk: null, fault };
}

async function* feedParquet(database: Database, group: Reading[], chunkBytes: number): AsyncGenerator<Step> {
  const progress = group.map((reading) => ({ reading, index: 0, left: reading.input.file?.size ?? 0 }));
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
