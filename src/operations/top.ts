import { AgentProfError } from "../model/errors.js";
import { analyzersRun, freshStore } from "../stages/analyze/refresh.js";
import { DIMENSIONS, type Dimension } from "../stages/query/dimensions.js";
import { plain, sumUsd } from "../stages/query/plain.js";
import { applyScope, type Filter, pickFilter } from "../stages/query/scope.js";
import { readSlices } from "../stages/query/slices.js";
import type { Slice, Usd } from "../stages/report/model.js";
import type { Workspace } from "../workspace/workspace.js";

export interface TopOptions extends Filter {
  by?: Dimension;
  limit?: number;
}

export interface TopResult {
  by: Dimension;
  filter: Filter;
  total_cost_usd: Usd;
  total_wasted_cost_usd: Usd;
  /** False if no analyzer has been run, so that waste is unknown. */
  analyzed: boolean;
  rows: Slice[];
  omitted: number;
}

export async function top(workspace: Workspace, options: TopOptions = {}): Promise<TopResult> {
  const { by = "agent", limit = by === "day" ? 366 : 20 } = options;
  if (!DIMENSIONS.includes(by)) throw new AgentProfError("usage", `--by must be one of: ${DIMENSIONS.join(", ")}.`);
  if (!Number.isSafeInteger(limit) || limit < 1)
    throw new AgentProfError("usage", "--limit must be a whole number from 1 up.");
  const store = await freshStore(workspace);
  await applyScope(store.db, options);
  const { rows, total } = await readSlices(store.db, by, limit);
  const totals = await store.db.one<Pick<TopResult, "total_cost_usd" | "total_wasted_cost_usd">>(`
    SELECT (SELECT ${sumUsd("cost_usd")} FROM scope_spans) AS total_cost_usd,
      (SELECT ${sumUsd("amount_usd")} FROM scope_claims) AS total_wasted_cost_usd`);
  const analyzed = Object.keys(await analyzersRun(store)).length > 0;
  return { by, filter: pickFilter(options), ...plain(totals), analyzed, rows, omitted: total - rows.length };
}
