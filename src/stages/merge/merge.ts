import { resolve } from "node:path";
import { AgentProfError, errorMessage } from "../../model/errors.js";
import { parquetFiles, sizeOfFiles } from "../../sinks/parquet.js";
import type { Database } from "../../sinks/store/database.js";
import { BODIES, IMPORTED_TABLES, IMPORTS, type ImportRow } from "../../sinks/store/raw-tables.js";
import { pathList } from "../../sinks/store/sql.js";
import type { Store } from "../../sinks/store/store.js";
import { checkHashKey, keyCheck } from "../../workspace/hash-key.js";
import type { Workspace } from "../../workspace/workspace.js";
import { Journal } from "../ingest/journal.js";
import type { MergeResult } from "./index.js";
import { type Marker, PORTABLE_PATH, readMarker } from "./marker.js";

// Only imported rows are merged. All else is derived again, so a trace split between two stores is judged whole.

const MERGED_TABLES = [IMPORTS, ...IMPORTED_TABLES, BODIES];

/** For each table that has rows, SQL that reads them. */
type Sources = Map<string, string>;

export async function merge(workspace: Workspace, given: string): Promise<MergeResult> {
  const folder = resolve(workspace.root, given);
  const marker = readMarker(folder);
  const store = await workspace.store("write", { create: true });
  const damaged = (why: string): AgentProfError =>
    new AgentProfError("input", `${given}: ${why}, so nothing was merged. Copy or export the folder again.`);
  await checkKey(workspace, store, marker, given);
  try {
    const sources: Sources = new Map();
    let bytes = 0;
    for (const { name } of MERGED_TABLES) {
      const files = parquetFiles(resolve(folder, name));
      const source = `read_parquet(${pathList(files)}, hive_partitioning = false)`;
      const rows = files.length > 0 ? await countRows(store.db, source) : 0;
      const expected = marker.tables[name] ?? 0;
      if (rows !== expected) throw damaged(`${name} has ${rows} rows where ${expected} were exported`);
      if (rows > 0) sources.set(name, source);
      bytes += sizeOfFiles(files);
    }
    const imports = await newImports(store.db, sources);
    if (imports.length === 0) return { spans: 0, bytes: 0, unchanged: true };
    await store.db.transaction(async () => {
      await store.setState("key_check", marker.key_check);
      await copyRows(store, sources, imports);
    });
    return { spans: imports.reduce((sum, row) => sum + row.span_rows, 0), bytes, unchanged: false };
  } catch (error) {
    // DuckDB's own message may quote a value.
    const isUnreadable = /^(Invalid( Input)?|Binder|Conversion) Error|TProtocol|ZSTD/i.test(errorMessage(error));
    throw isUnreadable ? damaged("a Parquet file is damaged or has other columns") : error;
  }
}

async function countRows(db: Database, source: string): Promise<number> {
  return (await db.one<{ count: number }>(`SELECT count(*) AS count FROM ${source}`)).count;
}

async function checkKey(workspace: Workspace, store: Store, marker: Marker, folder: string): Promise<void> {
  const key = await checkHashKey(workspace, store);
  if (marker.key_check === null || (key && keyCheck(key) === marker.key_check)) return;
  throw new AgentProfError(
    "hash_key",
    `${folder} was made with another hash key, and mixed keys would hide every repeat. Nothing was merged. Set ` +
      `${workspace.config.privacy.hmac_salt_env} as it was there, or if it was unset, to the text of that .agentprof/hash.key.`,
  );
}

/** A known import is taken again only if this copy is fuller, as when the earlier one had been pruned. */
async function newImports(db: Database, sources: Sources): Promise<ImportRow[]> {
  if (!sources.has(IMPORTS.name)) return [];
  return db.all<ImportRow>(`
    FROM ${sources.get(IMPORTS.name)} offered
    ANTI JOIN (SELECT ${PORTABLE_PATH} AS path, span_rows FROM imports WHERE complete) known
      ON offered.path = known.path AND offered.span_rows <= known.span_rows
    ORDER BY import_id`);
}

async function copyRows(store: Store, sources: Sources, imports: readonly ImportRow[]): Promise<void> {
  const journal = await Journal.load(store, "", "");
  const ids = imports.map((offered) => {
    const row = journal.begin({ label: offered.path, path: offered.path, file: null, found: false });
    journal.complete(Object.assign(row, offered, { import_id: row.import_id, derived: false }));
    return `(${offered.import_id}, ${row.import_id})`;
  });
  for (const { name } of IMPORTED_TABLES.filter((table) => sources.has(table.name))) {
    await store.db.run(`
      INSERT INTO ${name} BY NAME SELECT offered.* REPLACE (ids.here AS import_id)
      FROM ${sources.get(name)} offered JOIN (VALUES ${ids}) ids(there, here) ON import_id = there`);
  }
  const bodies = sources.get(BODIES.name);
  if (bodies) await store.db.run(`INSERT INTO bodies BY NAME FROM ${bodies} ANTI JOIN bodies USING (digest)`);
  await journal.write();
  await journal.tidyBodies(bodies !== undefined);
}
