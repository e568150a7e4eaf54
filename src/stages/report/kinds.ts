import type { Database } from "../../sinks/store/database.js";
import { plain, sumUsd } from "../query/plain.js";
import type { MultiAgentComparison } from "./model.js";

const MAX_COMPARISONS = 10;

/** The workflows with the most overhead, taken alone. */
export async function readMultiAgent(db: Database): Promise<MultiAgentComparison[]> {
  return plain(
    await db.all<MultiAgentComparison>(`
      SELECT subject AS workflow, basis, max(json_array_length(detail, 'agents')) AS agent_count, count(*) AS trace_count,
        ${sumUsd("total_cost_usd")} AS cost_usd, ${sumUsd("total_cost_usd - wasted_cost_usd")} AS baseline_usd,
        ${sumUsd("wasted_cost_usd")} AS overhead_usd
      FROM scope_issues WHERE kind = 'multi_agent_waste'
      GROUP BY subject, basis ORDER BY overhead_usd DESC, subject, basis LIMIT ${MAX_COMPARISONS}`),
  );
}
