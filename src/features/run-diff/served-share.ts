import type { AnalyzedSpan } from "../../model/analyzed-rows.js";
import { type Money, sumMoney } from "../../model/money.js";
import type { Database } from "../../sinks/store/database.js";
import { literalList } from "../../sinks/store/sql.js";
import type { ComparedStep } from "./compare-steps.js";

/**
 * What a fork's served steps cost, in dollars, tokens and time, in the runs that executed them. Without it, every fork
 * would look cheaper and quicker than its parent.
 */
export async function servedShare(
  db: Database,
  steps: readonly ComparedStep[],
): Promise<{ cost: Money | null; tokens: number; micros: number }> {
  const origins = steps.map(({ notes }) => notes).filter(({ served, executed_in }) => served && executed_in);
  if (origins.length === 0) return { cost: null, tokens: 0, micros: 0 };
  const wanted = new Set(origins.map(({ executed_in, executed_as }) => `${executed_in} ${executed_as}`));
  const runs = literalList([...new Set(origins.map(({ executed_in }) => executed_in as string))]);
  const rows = await db.all<AnalyzedSpan>(
    `FROM analyzed_spans WHERE trace_id IN (SELECT unnest(${runs})) ORDER BY start_position`,
  );
  const spans = rows.filter(({ trace_id, span_id }) => wanted.has(`${trace_id} ${span_id}`));
  // Time that steps shared is counted once.
  let micros = 0;
  let coveredUntil = 0;
  for (const { start_position, end_position } of spans) {
    const end = Math.max(coveredUntil, end_position ?? start_position);
    micros += end - Math.max(coveredUntil, start_position);
    coveredUntil = end;
  }
  const costs = spans.flatMap(({ cost_usd }) => cost_usd ?? []);
  return {
    cost: costs.length > 0 ? sumMoney(costs) : null,
    tokens: spans.reduce((sum, span) => sum + span.total_tokens, 0),
    micros,
  };
}
