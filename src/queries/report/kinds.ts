import type { KindTotal, MultiAgentComparison } from "../../model/report/report.js";
import { sumUsd } from "../../sinks/store/sql.js";
import { plain } from "../plain.js";
import type { Scope } from "../scope.js";

const MAX_COMPARISONS = 10;

export async function readKindTotals(scope: Scope): Promise<KindTotal[]> {
  const amounts = ["wasted_cost_usd", "claimed_cost_usd", "potential_savings_usd"];
  return plain(
    await scope.db.all<KindTotal>(`
      FROM (
        SELECT kind, count(*) AS issue_count, count(DISTINCT hash(trace_id)) AS affected_trace_count,
          ${amounts.map((column) => `${sumUsd(column)} AS ${column}`)}
        FROM ${scope.issues} GROUP BY kind)
      ORDER BY claimed_cost_usd DESC, potential_savings_usd DESC, affected_trace_count DESC, kind`),
  );
}

/** The workflows with the most overhead, taken alone. */
export async function readMultiAgent(scope: Scope): Promise<MultiAgentComparison[]> {
  return plain(
    await scope.db.all<MultiAgentComparison>(`
      SELECT subject AS workflow, basis, max(json_array_length(detail, 'agents')) AS agent_count, count(*) AS trace_count,
        ${sumUsd("total_cost_usd")} AS cost_usd, ${sumUsd("total_cost_usd - wasted_cost_usd")} AS baseline_usd,
        ${sumUsd("wasted_cost_usd")} AS overhead_usd
      FROM ${scope.issues} WHERE kind = 'multi_agent_waste'
      GROUP BY subject, basis ORDER BY overhead_usd DESC, subject, basis LIMIT ${MAX_COMPARISONS}`),
  );
}
