export type SqlParameters = Record<string, string | number | boolean | null>;

/**
 * What code outside this folder may do with the store: query the documented tables and the views in views.ts. Results
 * are plain values: counts as numbers, Money for decimals, Micros for times.
 */
export interface Database {
  readonly memoryMegabytes: number;
  all<Row>(sql: string, parameters?: SqlParameters): Promise<Row[]>;
  /** For queries that always give a row, such as aggregates. */
  one<Row>(sql: string, parameters?: SqlParameters): Promise<Row>;
  /** Yields a result of any size in batches. No other query may run until it ends. */
  stream<Row>(sql: string, parameters?: SqlParameters): AsyncGenerator<Row[]>;
  /** The tables that `work` makes are its own, and are gone when it ends. */
  withTempTables<T>(work: (db: WorkingDatabase) => Promise<T>): Promise<T>;
}

export interface WorkingDatabase extends Database {
  /** Keeps a query's rows under a name, for later queries. */
  materialize(name: string, query: string): Promise<void>;
}
