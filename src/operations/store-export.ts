import { resolve } from "node:path";
import type { Abortable } from "../model/abort.js";
import { checkExportFolder, writeExport } from "../sinks/store/exports/write.js";
import { noteExport } from "./privacy/earlier-outputs.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface StoreExport {
  path: string;
  bytes: number;
  /** Row counts. */
  tables: Record<string, number>;
  warnings: string[];
}

/** Writes the store as Parquet. An earlier export in the folder is replaced only once the new one is whole. */
export async function exportStore(
  workspace: Workspace,
  folder: string,
  { signal }: Abortable = {},
): Promise<StoreExport> {
  const path = resolve(workspace.root, folder);
  checkExportFolder(path, folder);
  // Alone, so that two exports to one folder cannot mix their files.
  const { bytes, tables, hasBodies } = await withFreshStore(workspace, { signal, use: "alone" }, (store) =>
    writeExport(store, path),
  );
  noteExport(workspace, path);
  const isRaw = workspace.config.privacy.store_raw_io && hasBodies;
  const warnings = isRaw ? ["privacy.store_raw_io is on, so the export holds payloads that are not redacted."] : [];
  return { path, bytes, tables, warnings };
}
