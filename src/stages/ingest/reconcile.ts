import type { Store } from "../../sinks/store/store.js";
import { clearDerived } from "../normalize/clear.js";

// What two sources repeat in ways that no one file shows, and that merging the copies of a span does not cover.

const PENDING = "sources_to_reconcile";

const stored = (source: string): string => `(
  SELECT spans.rowid AS row, spans.*, derived FROM imported_spans spans JOIN imports USING (import_id)
  WHERE complete AND source = '${source}')`;

/** `rows` selects the `row` and `derived` of the spans at fault, and `change` starts the statement that mends them. */
const RULES: Record<string, { rows: string; change: string }> = {
  // A forked session copies calls, ids and all, under a new session id. One session keeps each of them.
  "claude-code": {
    rows: `
      SELECT row, derived FROM ${stored("claude-code")} WHERE kind <> 'agent'
      QUALIFY trace_id <> first(trace_id) OVER (
        PARTITION BY span_id, CASE kind WHEN 'tool' THEN start_time END ORDER BY output_tokens DESC NULLS LAST, trace_id)`,
    change: "DELETE FROM imported_spans",
  },
  // A root's figures are the sum of its descendants', also of those that a missing run has cut off from it.
  langsmith: {
    rows: `
      WITH runs AS ${stored("langsmith")},
        cut AS (
          SELECT trace_id FROM runs child ANTI JOIN runs parent
          ON parent.trace_id = child.trace_id AND parent.span_id = child.parent_id WHERE child.parent_id IS NOT NULL)
      SELECT row, derived FROM runs
      WHERE parent_id IS NULL AND kind <> 'model' AND total_tokens IS NOT NULL AND trace_id IN (FROM cut)
        AND trace_id IN (SELECT trace_id FROM runs WHERE parent_id IS NOT NULL AND total_tokens IS NOT NULL)`,
    change: `
      UPDATE imported_spans SET input_tokens = NULL, cache_read_tokens = NULL, cache_write_tokens = NULL,
        cache_write_1h_tokens = NULL, output_tokens = NULL, reasoning_tokens = NULL, total_tokens = NULL,
        cost_usd = NULL, cost_split = NULL`,
  },
};

async function pending(store: Store, met: ReadonlySet<string>): Promise<string[]> {
  const earlier = (await store.getState<string[]>(PENDING)) ?? [];
  return Object.keys(RULES).filter((source) => met.has(source) || earlier.includes(source));
}

/** Call before a commit, so that after a crash the next run knows what is left to do. */
export async function notePending(store: Store, met: ReadonlySet<string>): Promise<void> {
  const sources = await pending(store, met);
  if (sources.length > 0) await store.setState(PENDING, sources);
}

/** Call inside the transaction, once every file has been read. */
export async function reconcile(store: Store, met: ReadonlySet<string>): Promise<void> {
  const sources = await pending(store, met);
  for (const { rows, change } of sources.map((source) => RULES[source] as (typeof RULES)[string])) {
    const found = await store.db.one<{ count: number; derived: boolean }>(
      `SELECT count(*) AS count, bool_or(derived) AS derived FROM (${rows})`,
    );
    if (found.count === 0) continue;
    await store.db.run(`${change} WHERE rowid IN (SELECT row FROM (${rows}))`);
    if (found.derived) await clearDerived(store);
  }
  if (sources.length > 0) await store.setState(PENDING, []);
}
