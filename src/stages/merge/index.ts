import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Workspace } from "../../workspace/workspace.js";

export const MARKER_FILE = "agentprof-export.json";

export interface MergeResult {
  /** Span rows added to the store. */
  spans: number;
  /** The size of the files read. */
  bytes: number;
  /** The store already had all of it. */
  unchanged: boolean;
}

/** Whether `agentprof store export` wrote this folder. */
export function isStoreExport(folder: string): boolean {
  return existsSync(join(folder, MARKER_FILE));
}

/** Adds an exported store to this one, whole or not at all. */
export async function mergeStoreExport(workspace: Workspace, folder: string): Promise<MergeResult> {
  return (await import("./merge.js")).merge(workspace, folder);
}
