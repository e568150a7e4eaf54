import type { Store } from "../store.js";

/**
 * For records that have no id, and so are known by their content. Within one input, four alike are four calls: `a`,
 * `a#2`, `a#3`, `a#4`. Another input with the same four gets the same ids, and adds nothing.
 */
export interface NumberRepeats {
  action: "number_repeats";
  /** A SQL condition on a span: its id was made from its record's content. */
  where: string;
  /** The ids to number. */
  ids: readonly ("trace_id" | "span_id")[];
}

export async function numberRepeats(
  { connection }: Store,
  spans: string,
  { where, ids }: NumberRepeats,
): Promise<void> {
  const key = "hash(import_id, trace_id, span_id)";
  const unnamed = `(FROM ${spans} WHERE NOT derived AND ${where})`;
  await connection.run(`
    UPDATE imported_spans SET ${ids.map((id) => `${id} = concat(${id}, '#', occurrence)`)}
    FROM (
      SELECT row, dense_rank() OVER (PARTITION BY import_id, trace_id, span_id ORDER BY record) AS occurrence
      FROM ${unnamed} WHERE ${key} IN (SELECT ${key} FROM ${unnamed} GROUP BY ALL HAVING count(*) > 1)) repeats
    WHERE imported_spans.rowid = repeats.row AND occurrence > 1`);
}
