import type { DuckDBConnection } from "@duckdb/node-api";
import type { Database, SqlParameters, WorkingDatabase } from "../database.js";
import type { Appender } from "./appender.js";
import type { Batch } from "./batch.js";
import { interruptOn } from "./interrupt.js";
import { TextColumn } from "./text-column.js";
import { plainRow } from "./values.js";

/** One DuckDB connection, which serves one call. */
export class Connection implements Database {
  private readonly stopWatching: () => void;

  constructor(
    private readonly native: DuckDBConnection,
    private readonly appender: Appender,
    readonly memoryMegabytes: number,
    readonly signal: AbortSignal | undefined,
  ) {
    this.stopWatching = interruptOn(signal, native);
  }

  async run(sql: string, parameters?: SqlParameters): Promise<void> {
    await this.ready();
    await this.native.run(sql, parameters);
  }

  async all<Row>(sql: string, parameters?: SqlParameters): Promise<Row[]> {
    await this.ready();
    const result = await this.native.runAndReadAll(sql, parameters);
    return result.getRowObjects().map((row) => plainRow(row) as Row);
  }

  async one<Row>(sql: string, parameters?: SqlParameters): Promise<Row> {
    return (await this.all<Row>(sql, parameters))[0] as Row;
  }

  async *stream<Row>(sql: string, parameters?: SqlParameters): AsyncGenerator<Row[]> {
    await this.ready();
    const result = await this.native.stream(sql, parameters);
    for await (const rows of result.yieldRowObjects()) yield rows.map((row) => plainRow(row) as Row);
    // An interrupted stream may just end.
    this.signal?.throwIfAborted();
  }

  /** Streams `(INTEGER, VARCHAR)` rows without decoding the text. The bytes last until the next batch is asked for. */
  async *streamText(sql: string): AsyncGenerator<{ number: number; bytes: Uint8Array }[]> {
    await this.ready();
    const result = await this.native.stream(sql);
    for await (const chunk of result) {
      const numbers = chunk.getColumnVector(0);
      const texts = new TextColumn(chunk, 1);
      yield Array.from({ length: chunk.rowCount }, (_, row) => ({
        number: numbers.getItem(row) as number,
        bytes: texts.bytes(row),
      }));
      // Frees the text now, and keeps the garbage collector from doing so while the caller reads it.
      chunk.reset();
    }
    this.signal?.throwIfAborted();
  }

  async withTempTables<T>(work: (db: WorkingDatabase) => Promise<T>): Promise<T> {
    const names = new Set<string>();
    const materialize = (name: string, query: string): Promise<void> => {
      names.add(name);
      return this.run(`CREATE OR REPLACE TEMP TABLE ${name} AS ${query}`);
    };
    const result = await work({
      memoryMegabytes: this.memoryMegabytes,
      all: this.all.bind(this),
      one: this.one.bind(this),
      stream: this.stream.bind(this),
      withTempTables: this.withTempTables.bind(this),
      materialize,
    });
    // A failure ends the call, and the tables go with its connection.
    if (names.size > 0) await this.run([...names].map((name) => `DROP TABLE temp.${name}`).join(";"));
    return result;
  }

  /** Rows are written in the background, and the next query waits for them. */
  append(batches: readonly Batch[]): Promise<void> {
    return this.appender.append(batches);
  }

  async transaction<T>(work: () => Promise<T>): Promise<T> {
    await this.run("BEGIN");
    try {
      const result = await work();
      await this.run("COMMIT");
      return result;
    } catch (error) {
      await this.appender.abandon();
      // After a failure such as a full disk this fails too, and the first error is the one to report.
      await this.native.run("ROLLBACK").catch(() => {});
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.appender.abandon();
    this.stopWatching();
    this.native.closeSync();
  }

  private async ready(): Promise<void> {
    await this.appender.settle();
    this.signal?.throwIfAborted();
  }
}
