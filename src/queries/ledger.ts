import { formatMoney } from "../model/money.js";
import type { LedgerEntry, WaterfallStep } from "../model/report/report.js";
import { SPEND_TYPES } from "../model/report/report.js";
import { sumUsd } from "../sinks/store/sql.js";
import { plain } from "./plain.js";
import type { Scope } from "./scope.js";

export async function costsByType(scope: Scope): Promise<WaterfallStep[]> {
  return plain(
    await scope.db.all<WaterfallStep>(`
      SELECT cost_type, count(*) AS entry_count, ${sumUsd("amount_usd")} AS amount_usd
      FROM ${scope.ledger} GROUP BY cost_type ORDER BY amount_usd DESC, cost_type`),
  );
}

/** Spend by the status of its span, and then the waste within it. */
export async function readWaterfall(scope: Scope): Promise<WaterfallStep[]> {
  const costs = await costsByType(scope);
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
export async function* streamLedger(scope: Scope, limit?: number): AsyncGenerator<LedgerEntry[]> {
  const query = `FROM ${scope.ledger} ORDER BY amount_usd DESC, trace_id, span_id, issue_id NULLS FIRST ${limit ? `LIMIT ${limit}` : ""}`;
  for await (const rows of scope.db.stream<LedgerEntry>(query)) yield plain(rows);
}
