import { formatMoney } from "../../model/money.js";
import type { Database } from "../../sinks/store/database.js";
import type { LedgerEntry, WaterfallStep } from "../report/model.js";
import { plain, sumUsd } from "./plain.js";

/** These add up to the spend. The other cost types are claims on parts of it. */
export const SPEND_TYPES: readonly string[] = ["successful_span_cost", "failed_span_cost", "unknown_span_cost"];

export async function costsByType(db: Database): Promise<WaterfallStep[]> {
  return plain(
    await db.all<WaterfallStep>(`
      SELECT cost_type, count(*) AS entry_count, ${sumUsd("amount_usd")} AS amount_usd
      FROM scope_ledger GROUP BY cost_type ORDER BY amount_usd DESC, cost_type`),
  );
}

/** Spend by the status of its span, and then the waste within it. */
export async function readWaterfall(db: Database): Promise<WaterfallStep[]> {
  const costs = await costsByType(db);
  const spend = SPEND_TYPES.map(
    (type) =>
      costs.find(({ cost_type }) => cost_type === type) ?? {
        cost_type: type,
        entry_count: 0,
        amount_usd: formatMoney(0n),
      },
  );
  return [...spend, ...costs.filter(({ cost_type }) => !SPEND_TYPES.includes(cost_type))];
}

/** The largest entries first. */
export async function* streamLedger(db: Database, limit?: number): AsyncGenerator<LedgerEntry[]> {
  const query = `FROM scope_ledger ORDER BY amount_usd DESC, trace_id, span_id, issue_id NULLS FIRST ${limit ? `LIMIT ${limit}` : ""}`;
  for await (const rows of db.stream<LedgerEntry>(query)) yield plain(rows);
}
