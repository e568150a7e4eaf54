/**
 * `text` is for values that repeat or are mostly absent, and `prose` for the rest. Naming the compression of the second kind
 * saves DuckDB from trying every method on it, and gives a smaller file.
 */
export type ColumnType = "text" | "prose" | "int" | "long" | "double" | "bool" | "time" | "money" | "parts";

type TypeFor<V> = V extends string
  ? "text" | "prose"
  : V extends bigint
    ? "money" | "parts"
    : V extends boolean
      ? "bool"
      : "int" | "long" | "double" | "time";

/** A table's columns, from which both its DDL and its encoding are derived. */
export interface Table<Row = never> {
  name: string;
  columns: readonly (readonly [name: string, type: ColumnType])[];
  /** Carries the row type; never set. */
  row?: (row: Row) => void;
}

export function defineTable<Row>(
  name: string,
  columns: { [Column in keyof Row & string]-?: TypeFor<NonNullable<Row[Column]>> },
): Table<Row> {
  return { name, columns: Object.entries(columns) };
}

const SQL_TYPES: Record<ColumnType, string> = {
  text: "VARCHAR",
  prose: "VARCHAR USING COMPRESSION zstd",
  int: "INTEGER",
  long: "BIGINT",
  double: "DOUBLE",
  bool: "BOOLEAN",
  time: "TIMESTAMP",
  money: "DECIMAL(18,12)",
  parts: "BIGINT",
};

export function createTableSql({ name, columns }: Table): string {
  return `CREATE TABLE ${name} (${columns.map(([column, type]) => `"${column}" ${SQL_TYPES[type]}`).join(", ")})`;
}
