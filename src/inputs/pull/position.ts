import type { Micros } from "../../model/span.js";
import { literal } from "../../sinks/store/sql.js";
import type { Store } from "../../sinks/store/store.js";
import type { Period } from "./remote.js";

/** Servers list spans by their start, and learn of them at their end. */
const OVERLAP = 3600e6;
/** A run that has been open for longer has been abandoned. */
const LONGEST_RUN = 86_400e6;

export interface PullPosition {
  /** Everything that the server had before this has been pulled. */
  until: Micros;
  /** The start of the earliest run that was still going on then. */
  open: Micros | null;
}

/** Where the next pull starts: early enough for spans that reached the server late. */
export function resumeFrom({ until, open }: PullPosition, lag: Micros): Micros {
  return Math.max(0, Math.min(until, open ?? until) - OVERLAP - lag);
}

/** The position after a whole pull. One that left a gap after the saved position, or ended before it, moves nothing. */
export async function advance(
  store: Store,
  path: string,
  saved: PullPosition | undefined,
  { from, to }: Period,
): Promise<PullPosition> {
  const until = Math.min(to, Date.now() * 1000);
  if (saved && (until < saved.until || (from ?? 0) > Math.min(saved.until, saved.open ?? saved.until))) return saved;
  const { open } = await store.db.one<{ open: Micros | null }>(`
    WITH pulled AS (
      SELECT trace_id, span_id, any_value(parent_id) AS parent_id, min(epoch_us(start_time)) AS start,
        bool_or(end_time IS NOT NULL OR kind = 'event') AS ended
      FROM span_copies WHERE import_id IN (SELECT import_id FROM imports WHERE path = ${literal(path)})
        AND epoch_us(start_time) >= ${until - 2 * LONGEST_RUN}
      GROUP BY ALL)
    SELECT min(span.start) AS open FROM pulled span
    LEFT JOIN pulled parent ON parent.trace_id = span.trace_id AND parent.span_id = span.parent_id
    WHERE span.start >= ${until - LONGEST_RUN} AND (NOT span.ended OR (span.parent_id IS NOT NULL AND parent.span_id IS NULL))`);
  return { until, open };
}
