import { DERIVED_TABLES } from "../../sinks/store/derived-tables.js";
import type { Store } from "../../sinks/store/store.js";

/** Empties all that is derived. The next refresh builds it again, with the same analyzers. */
export async function clearDerived({ db }: Store): Promise<void> {
  const tables = [...DERIVED_TABLES.map(({ name }) => name), "claims", "issue_amounts"];
  await db.run(`
    ${tables.map((table) => `DELETE FROM ${table}`).join(";")};
    DELETE FROM agentprof_state WHERE key = 'derived'`);
}
