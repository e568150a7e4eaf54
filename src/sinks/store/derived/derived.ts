import type { Database } from "../database.js";
import type { Table } from "../duckdb/table.js";
import { createTableSql } from "../duckdb/table.js";
import { CORE_TABLES } from "../schema.js";
import { literal, literalList } from "../sql.js";
import type { Store } from "../store.js";
import { foundIssues } from "../views.js";
import { DERIVED_TABLES, FINDING_CLAIMS, FINDINGS, NORMALIZED_TABLES } from "./tables.js";

// Keeping the derived tables in step with the imported rows. A `scope` is a SQL condition on `trace_id`.

/** What the derived tables were last built from. */
export interface DerivedState {
  basis: string;
  /** The settings of the analyzers whose findings are stored, by key. */
  analyzers: Partial<Record<string, { enabled: boolean }>>;
  ignored: string[];
}

/** What the store needs to know of an analyzer to keep its rows. */
export interface ResultOwner {
  key: string;
  kind: string;
  tables?: readonly Table[];
  acrossTraces?: object;
}

const IS_NEW = "complete AND NOT derived";

export function readDerivedState(store: Store): Promise<DerivedState | undefined> {
  return store.getState<DerivedState>("derived");
}

export async function analyzersRun(store: Store): Promise<DerivedState["analyzers"]> {
  return (await readDerivedState(store))?.analyzers ?? {};
}

export async function hasNewImports({ db }: Store): Promise<boolean> {
  return (await db.all(`SELECT 1 FROM imports WHERE ${IS_NEW} LIMIT 1`)).length > 0;
}

export async function markDerived(store: Store, state: DerivedState): Promise<void> {
  await store.connection.run(`UPDATE imports SET derived = true WHERE ${IS_NEW}`);
  await store.setState("derived", state);
}

export async function analyzerTables({ db }: Store): Promise<string[]> {
  const rows = await db.all<{ table_name: string }>(`
    SELECT table_name FROM duckdb_tables()
    WHERE database_name = 'store' AND NOT list_contains(${literalList(CORE_TABLES.map(({ name }) => name))}, table_name)`);
  return rows.map(({ table_name }) => `"${table_name.replaceAll('"', '""')}"`);
}

export async function createAnalyzerTables({ connection }: Store, owners: readonly ResultOwner[]): Promise<void> {
  const tables = owners.flatMap(({ tables = [] }) => tables);
  if (tables.length > 0) await connection.run(tables.map((table) => createTableSql(table)).join(";"));
}

/** Empties all that is derived. The next refresh builds it again, with the same analyzers. */
export async function clearDerived(store: Store): Promise<void> {
  await store.connection.run(`
    ${DERIVED_TABLES.map(({ name }) => `DELETE FROM ${name};`).join("")}
    ${(await analyzerTables(store)).map((name) => `DROP TABLE ${name};`).join("")}
    DELETE FROM agentprof_state WHERE key = 'derived'`);
}

/** Empties the normalized rows of the traces that new imports touch, and has `rebuild` make them again. */
export function withTouchedTraces(store: Store, rebuild: (scope: string) => Promise<void>): Promise<void> {
  const isNew = `import_id IN (SELECT import_id FROM imports WHERE ${IS_NEW})`;
  const scope = "trace_id IN (FROM touched)";
  return store.db.withTempTables(async (db) => {
    await db.materialize(
      "touched",
      `SELECT trace_id FROM imported_spans WHERE ${isNew} UNION SELECT trace_id FROM imported_traces WHERE ${isNew}`,
    );
    await store.connection.run(NORMALIZED_TABLES.map(({ name }) => `DELETE FROM ${name} WHERE ${scope}`).join(";"));
    await rebuild(scope);
  });
}

/** A change in one trace can change a finding across traces in any other, so those all go, whatever the scope. */
export async function deleteResults(
  { connection }: Store,
  owners: readonly ResultOwner[],
  scope: string,
): Promise<void> {
  const statements = owners.map(({ key, kind, tables = [], acrossTraces }) => {
    const among = acrossTraces ? "true" : scope;
    return `
      DELETE FROM findings WHERE analyzer = ${literal(key)} AND ${among};
      DELETE FROM finding_claims WHERE kind = ${literal(kind)} AND ${among};
      ${tables.map(({ name }) => `DELETE FROM ${name} WHERE ${scope};`).join("")}`;
  });
  if (statements.length > 0) await connection.run(statements.join(""));
}

/**
 * Lets an analyzer run without a trace of it in the store, which may be read-only: for the length of `work`, temporary
 * tables stand in front of those that it writes. `found` is SQL for its findings, with the columns of `found_issues`.
 */
export async function withTrialResults<T>(
  { connection }: Store,
  { tables = [] }: ResultOwner,
  work: (found: string) => Promise<T>,
): Promise<T> {
  const shadowed = [FINDINGS, FINDING_CLAIMS, ...tables];
  await connection.run(shadowed.map((table) => createTableSql(table, "TEMP")).join(";"));
  const result = await work(`(${foundIssues("temp.findings")})`);
  await connection.run(shadowed.map(({ name }) => `DROP TABLE temp.${name}`).join(";"));
  return result;
}

/** One message for each plugin that failed. */
export async function readPluginFailures(db: Database): Promise<string[]> {
  const rows = await db.all<{ message: string }>(
    "SELECT arg_min(message, trace_id) AS message FROM plugin_failures GROUP BY plugin ORDER BY 1",
  );
  return rows.map(({ message }) => message);
}

/** For when text was erased from traces that imports from this one on touch. Derived rows may quote it. */
export async function invalidateFrom(store: Store, firstImport: number): Promise<void> {
  const scope = `trace_id IN (SELECT trace_id FROM imported_spans WHERE import_id >= ${firstImport}
    UNION SELECT trace_id FROM imported_traces WHERE import_id >= ${firstImport}
    UNION SELECT trace_id FROM imported_scores WHERE import_id >= ${firstImport})`;
  if ((await store.db.all(`SELECT 1 FROM counted_traces WHERE ${scope} LIMIT 1`)).length > 0) await clearDerived(store);
}
