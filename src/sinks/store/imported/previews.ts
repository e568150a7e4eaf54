import type { SpanPreview } from "../../../model/report/explanation.js";
import type { Database } from "../database.js";
import { literal } from "../sql.js";
import { mergeCopies } from "./copies.js";
import { completeRows } from "./tables.js";

/** The redacted previews of a few spans. */
export async function readPreviews(
  db: Database,
  spans: readonly { trace_id: string; span_id: string }[],
): Promise<SpanPreview[]> {
  if (spans.length === 0) return [];
  const among = (column: "trace_id" | "span_id"): string =>
    `${column} IN (${[...new Set(spans.map((span) => literal(span[column])))]})`;
  // A filter on the ids themselves would have DuckDB decompress every preview in the store.
  const ofTraces = `(FROM imported_spans WHERE rowid IN (SELECT rowid FROM imported_spans WHERE ${among("trace_id")}))`;
  const rows = `(FROM ${completeRows(ofTraces)} WHERE ${among("span_id")})`;
  const columns = "trace_id, span_id, name, input_preview, output_preview";
  const found = await db.all<SpanPreview>(`SELECT ${columns} FROM ${rows}`);
  // Merging reads every column, so it is done only if some span has copies.
  const hasCopies = new Set(found.map(({ trace_id, span_id }) => `${trace_id} ${span_id}`)).size < found.length;
  return hasCopies ? db.all(`SELECT ${columns} FROM (${mergeCopies(rows)})`) : found;
}
