import type { DuckDBConnection, DuckDBInstance, DuckDBValue } from "@duckdb/node-api";
import { Appender } from "./appender.js";
import type { Batch } from "./batch.js";
import { api } from "./duckdb.js";
import { TextColumn } from "./text-column.js";

export type Parameters = Record<string, string | number | boolean | null>;

export interface DatabaseOptions {
  memoryMegabytes: number;
  threads: number;
  /** Where DuckDB may spill. Empty for nowhere. */
  spillFolder: string;
}

/** One DuckDB connection. Query results are plain values: counts as numbers, Money for decimals, Micros for times. */
export class Database {
  readonly memoryMegabytes: number;
  private readonly appender: Appender;

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    { threads, memoryMegabytes }: DatabaseOptions,
  ) {
    this.memoryMegabytes = memoryMegabytes;
    this.appender = new Appender(connection, threads);
  }

  static async inMemory(options: DatabaseOptions): Promise<Database> {
    const instance = await api.DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      memory_limit: `${options.memoryMegabytes}MB`,
      threads: String(options.threads),
      temp_directory: options.spillFolder,
      // By default five row groups of each table wait, uncompressed, to be written together.
      write_buffer_row_group_count: "1",
    });
    return new Database(instance, await instance.connect(), options);
  }

  async run(sql: string, parameters?: Parameters): Promise<void> {
    await this.appender.settle();
    await this.connection.run(sql, parameters);
  }

  async all<Row>(sql: string, parameters?: Parameters): Promise<Row[]> {
    await this.appender.settle();
    const result = await this.connection.runAndReadAll(sql, parameters);
    return result.getRowObjects().map((row) => plainRow(row) as Row);
  }

  /** For queries that always give a row, such as aggregates. */
  async one<Row>(sql: string, parameters?: Parameters): Promise<Row> {
    return (await this.all<Row>(sql, parameters))[0] as Row;
  }

  /** Binds the query without running it. */
  async columnsOf(sql: string): Promise<string[]> {
    return (await this.all<{ column_name: string }>(`DESCRIBE ${sql}`)).map(({ column_name }) => column_name);
  }

  /** Yields a result of any size in batches. No other query may run until it ends. */
  async *stream<Row>(sql: string, parameters?: Parameters): AsyncGenerator<Row[]> {
    await this.appender.settle();
    const result = await this.connection.stream(sql, parameters);
    for await (const rows of result.yieldRowObjects()) yield rows.map((row) => plainRow(row) as Row);
  }

  /** Streams `(INTEGER, VARCHAR)` rows without decoding the text. The bytes last until the next batch is asked for. */
  async *streamText(sql: string): AsyncGenerator<[number, Uint8Array][]> {
    await this.appender.settle();
    const result = await this.connection.stream(sql);
    for await (const chunk of result) {
      const numbers = chunk.getColumnVector(0);
      const texts = new TextColumn(chunk, 1);
      yield Array.from({ length: chunk.rowCount }, (_, row) => [numbers.getItem(row) as number, texts.bytes(row)]);
      // Frees the text now, and keeps the garbage collector from doing so while the caller reads it.
      chunk.reset();
    }
  }

  /** Rows are written in the background, and the next query waits for them. */
  append(batches: readonly Batch[]): Promise<void> {
    return this.appender.append(batches);
  }

  /** Commits and begins again, inside `transaction`. */
  async commitSoFar(): Promise<void> {
    await this.run("COMMIT; BEGIN");
  }

  /** With `ROLLBACK` as the ending, the work leaves nothing behind. */
  async transaction<T>(work: () => Promise<T>, ending: "COMMIT" | "ROLLBACK" = "COMMIT"): Promise<T> {
    await this.run("BEGIN");
    try {
      const result = await work();
      await this.run(ending);
      return result;
    } catch (error) {
      await this.appender.abandon();
      // After a failure such as a full disk this fails too, and the first error is the one to report.
      await this.run("ROLLBACK").catch(() => {});
      throw error;
    }
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

function plainRow(row: Readonly<Record<string, DuckDBValue>>): Record<string, unknown> {
  const result: Record<string, unknown> = {};
  for (const key in row) result[key] = plain(row[key] as DuckDBValue);
  return result;
}

function plain(value: DuckDBValue): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof api.DuckDBDecimalValue) return value.scale === 12 ? value.value : value.toDouble();
  if (value instanceof api.DuckDBTimestampValue) return Number(value.micros);
  if (value instanceof api.DuckDBListValue) return value.items.map(plain);
  if (value instanceof api.DuckDBStructValue) return plainRow(value.entries);
  return value.toString();
}
