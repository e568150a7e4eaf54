import type { Abortable } from "../model/abort.js";
import { unlessAborted } from "../model/abort.js";
import { machineFailure } from "../model/error-causes.js";
import { rowObject } from "../sinks/export/rows.js";
import type { Cell, QueryResult } from "../sinks/store/duckdb/user-queries.js";
import { scratchPrefix } from "../sinks/store/scratch.js";
import { Spool } from "../sinks/store/spool.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export type { Cell, QueryColumn, QueryResult } from "../sinks/store/duckdb/user-queries.js";

/**
 * Runs one read-only query, and hands its rows to `consume` in batches, so that a result can be of any size. If
 * `consume` is slow, the rest of the result waits in a temporary file and the store is let go.
 */
export async function streamSql<T>(
  workspace: Workspace,
  query: string,
  consume: (result: QueryResult) => Promise<T>,
  { signal }: Abortable = {},
): Promise<T> {
  const spool = new Spool<Cell[][]>(scratchPrefix(workspace.store.path));

  const start = async ({ columns, batches }: QueryResult): Promise<{ consuming: Promise<T> }> => {
    const consuming = Promise.resolve().then(() => consume({ columns, batches: spool.read() }));
    const stop = (): void => spool.abandon();
    consuming.then(stop, stop);
    signal?.addEventListener("abort", stop);
    await spool.fill(batches);
    signal?.removeEventListener("abort", stop);
    return { consuming };
  };
  try {
    const { consuming } = await withFreshStore(workspace, { signal, use: "user_sql" }, (store) =>
      store.userQuery(query, start),
    );
    return await unlessAborted(consuming, signal);
  } catch (error) {
    throw machineFailure(error) ?? error;
  } finally {
    await spool.close();
  }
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
