import type { Abortable } from "../model/abort.js";
import { countRows, storeBytes } from "../sinks/store/stats.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface StoreStats {
  path: string;
  bytes: number;
  /** Row counts, by the names that queries use. */
  tables: Record<string, number>;
}

export function storeStats(workspace: Workspace, { signal }: Abortable = {}): Promise<StoreStats> {
  return withFreshStore(workspace, { signal }, async (store) => ({
    path: store.path,
    bytes: storeBytes(store.path),
    tables: await countRows(store),
  }));
}

/** Replaces the store with an empty one. The config, the hash key and report files stay. */
export async function resetStore(workspace: Workspace): Promise<{ path: string }> {
  await workspace.store.write({ anyFormat: true, create: true }, (store) => store.reset());
  return { path: workspace.store.path };
}
