import { DuckDBInstance } from "@duckdb/node-api";

export function sqlString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Opens a database, runs the statements and closes it. Returns the last statement's rows. */
export async function runSql(database: string, ...statements: string[]): Promise<Record<string, unknown>[]> {
  const instance = await DuckDBInstance.create(database);
  const connection = await instance.connect();
  try {
    let rows: Record<string, unknown>[] = [];
    for (const sql of statements) rows = (await connection.runAndReadAll(sql)).getRowObjectsJson();
    return rows;
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
