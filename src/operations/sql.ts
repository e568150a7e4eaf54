import type { Abortable } from "../model/abort.js";
import { rowObject } from "../sinks/export/rows.js";
import type { Cell, QueryResult } from "../sinks/store/duckdb/user-queries.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export type { Cell, QueryColumn, QueryResult } from "../sinks/store/duckdb/user-queries.js";

/**
 * Runs one read-only query, and hands its rows to `consume` in batches, so that a result can be of any size. Calls that
 * write wait until `consume` ends, so it must not wait for one.
 */
export function streamSql<T>(
  workspace: Workspace,
  query: string,
  consume: (result: QueryResult) => Promise<T>,
  { signal }: Abortable = {},
): Promise<T> {
  return withFreshStore(workspace, { signal, use: "user_sql" }, (store) => store.userQuery(query, consume));
}

/** Runs one read-only query, and returns all its rows. */
export function sql(workspace: Workspace, query: string, options: Abortable = {}): Promise<Record<string, Cell>[]> {
  const collect = async ({ columns, batches }: QueryResult): Promise<Record<string, Cell>[]> => {
    const rows: Record<string, Cell>[] = [];
    for await (const batch of batches) rows.push(...batch.map((row) => rowObject(columns, row)));
    return rows;
  };
  return streamSql(workspace, query, collect, options);
}
