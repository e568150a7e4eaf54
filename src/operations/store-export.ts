import { existsSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { AgentProfError } from "../model/errors.js";
import { toJson } from "../sinks/json.js";
import { parquetFiles, sizeOfFiles, writeParquet } from "../sinks/parquet.js";
import { BODIES, IMPORTED_TABLES, IMPORTS } from "../sinks/store/raw-tables.js";
import { completeRows } from "../sinks/store/schema.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { MARKER_FILE } from "../stages/merge/index.js";
import { EXPORT_VERSION, type Marker, PORTABLE_PATH } from "../stages/merge/marker.js";
import type { Workspace } from "../workspace/workspace.js";

export interface StoreExport {
  path: string;
  bytes: number;
  /** Row counts. */
  tables: Record<string, number>;
  warnings: string[];
}

interface ExportedTable {
  name: string;
  query: string;
  partition?: "day";
}

const DRAFT_FOLDER = ".agentprof-draft";
const ANALYSIS_TABLES = ["normalized_traces", "normalized_spans", "context_costs", "issues", "cost_ledger"];

/** All of a run goes under the day on which it started. */
function byDay(name: string, rows: string): ExportedTable {
  const days = "(SELECT trace_id, start_time::DATE AS day FROM counted_traces) days";
  const query = `SELECT t.*, coalesce(day, 'epoch') AS day FROM ${rows} t LEFT JOIN ${days} USING (trace_id)`;
  return { name, query, partition: "day" };
}

const TABLES: readonly ExportedTable[] = [
  ...ANALYSIS_TABLES.map((name) => byDay(name, name)),
  ...IMPORTED_TABLES.map(({ name, columns }) =>
    columns.some(([column]) => column === "trace_id")
      ? byDay(name, completeRows(name))
      : { name, query: `FROM ${completeRows(name)}` },
  ),
  { name: BODIES.name, query: `FROM ${BODIES.name}` },
  {
    name: IMPORTS.name,
    query: `
      SELECT imports.* REPLACE (${PORTABLE_PATH} AS path, coalesce(kept, 0) AS span_rows)
      FROM imports LEFT JOIN (SELECT import_id, count(*) AS kept FROM imported_spans GROUP BY ALL) USING (import_id)
      WHERE complete`,
  },
];

/** Writes the store as Parquet. An earlier export in the folder is replaced only once the new one is whole. */
export async function exportStore(workspace: Workspace, folder: string): Promise<StoreExport> {
  const path = resolve(workspace.root, folder);
  checkFolder(path, folder);
  const store = await freshStore(workspace);
  const draft = join(path, DRAFT_FOLDER);
  const remove = (target: string): void => rmSync(target, { recursive: true, force: true });
  const tables: StoreExport["tables"] = {};
  for (const { name, query, partition } of TABLES) {
    remove(join(draft, name));
    tables[name] = await writeParquet(store.db, query, join(draft, name), partition);
  }
  const bytes = sizeOfFiles(parquetFiles(draft));
  const marker: Marker = {
    version: EXPORT_VERSION,
    exported_at: new Date().toISOString(),
    key_check: (await store.getState<string>("key_check")) ?? null,
    tables,
  };
  remove(join(path, MARKER_FILE));
  for (const { name } of TABLES) {
    remove(join(path, name));
    renameSync(join(draft, name), join(path, name));
  }
  writeFileSync(join(path, MARKER_FILE), `${toJson(marker)}\n`);
  remove(draft);
  const isRaw = workspace.config.privacy.store_raw_io && tables[BODIES.name];
  const warnings = isRaw ? ["privacy.store_raw_io is on, so the export holds payloads that are not redacted."] : [];
  return { path, bytes, tables, warnings };
}

function checkFolder(path: string, label: string): void {
  if (!existsSync(path)) return;
  if (statSync(path).isDirectory()) {
    const names = readdirSync(path);
    if (names.length === 0 || names.includes(MARKER_FILE) || names.includes(DRAFT_FOLDER)) return;
  }
  throw new AgentProfError("usage", `${label} is in use. Name a new or empty folder, or an earlier export to replace.`);
}
