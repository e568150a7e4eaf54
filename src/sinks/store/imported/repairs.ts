import { clearDerived } from "../derived/derived.js";
import { literal } from "../sql.js";
import type { Store } from "../store.js";

/** Mends what a source repeats in ways that no one file shows, and that merging the copies of a span does not cover. */
export interface Repair {
  /** Given SQL for all of the source's spans, with the columns of `raw_spans`, SQL for the whole rows that are at fault. */
  select(spans: string): string;
  action: keyof typeof ACTIONS;
}

const ACTIONS = {
  drop: "DELETE FROM imported_spans",
  clear_usage: `
    UPDATE imported_spans SET input_tokens = NULL, cache_read_tokens = NULL, cache_write_tokens = NULL,
      cache_write_1h_tokens = NULL, output_tokens = NULL, reasoning_tokens = NULL, total_tokens = NULL,
      cost_usd = NULL, cost_split = NULL`,
};

const PENDING = "sources_to_reconcile";

/** The repairs that an ingest owes, including those that an interrupted one left. */
export class Repairs {
  constructor(
    private readonly store: Store,
    private readonly producers: readonly { source: string; repair?: Repair }[],
    /** The sources read so far. */
    private readonly met: ReadonlySet<string>,
  ) {}

  /** Call before a commit, so that after a crash the next run knows what is left to do. */
  async notePending(): Promise<void> {
    const sources = (await this.pending()).map(({ source }) => source);
    if (sources.length > 0) await this.store.setState(PENDING, sources);
  }

  /** Call inside the transaction, once every file has been read. */
  async apply(): Promise<void> {
    const { store } = this;
    const pending = await this.pending();
    for (const { source, repair } of pending) {
      const rows = repair.select(`(
        SELECT spans.rowid AS row, spans.*, derived FROM imported_spans spans JOIN imports USING (import_id)
        WHERE complete AND source = ${literal(source)})`);
      const found = await store.db.one<{ count: number; derived: boolean }>(
        `SELECT count(*) AS count, bool_or(derived) AS derived FROM (${rows})`,
      );
      if (found.count === 0) continue;
      await store.connection.run(`${ACTIONS[repair.action]} WHERE rowid IN (SELECT row FROM (${rows}))`);
      if (found.derived) await clearDerived(store);
    }
    if (pending.length > 0) await store.setState(PENDING, []);
  }

  private async pending(): Promise<{ source: string; repair: Repair }[]> {
    const earlier = (await this.store.getState<string[]>(PENDING)) ?? [];
    return this.producers.flatMap(({ source, repair }) =>
      repair && (this.met.has(source) || earlier.includes(source)) ? [{ source, repair }] : [],
    );
  }
}
