import { rowObject } from "../sinks/rows.js";
import { type Cell, type QueryResult, queryReadOnly } from "../sinks/store/read-only-query.js";
import { freshStore } from "../stages/analyze/refresh.js";
import type { Workspace } from "../workspace/workspace.js";

export type { Cell, QueryColumn, QueryResult } from "../sinks/store/read-only-query.js";

/** Runs one read-only query, and hands its rows to `consume` in batches, so that a result can be of any size. */
export async function streamSql<T>(
  workspace: Workspace,
  query: string,
  consume: (result: QueryResult) => Promise<T>,
): Promise<T> {
  if ((await freshStore(workspace)).access === "write") await workspace.close();
  const { path } = await workspace.store("read");
  try {
    return await queryReadOnly(path, query, workspace.databaseOptions, consume);
  } finally {
    // Closing the query's instance released this process's lock on the file, so the workspace must take it anew.
    await workspace.close();
  }
}

/** Runs one read-only query, and returns all its rows. */
export function sql(workspace: Workspace, query: string): Promise<Record<string, Cell>[]> {
  return streamSql(workspace, query, async ({ columns, batches }) => {
    const rows: Record<string, Cell>[] = [];
    for await (const batch of batches) rows.push(...batch.map((row) => rowObject(columns, row)));
    return rows;
  });
}
