import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import { checkLimit } from "../model/limits.js";
import type { Slice, Usd } from "../model/report/report.js";
import { DIMENSIONS, type Dimension } from "../queries/dimensions.js";
import type { Filter } from "../queries/filter.js";
import { scopeOf } from "../queries/scope.js";
import { readSlices } from "../queries/slices.js";
import { readTotals } from "../queries/summary.js";
import { analyzersRun } from "../sinks/store/derived/derived.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface TopOptions extends Filter, Abortable {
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
  checkLimit(limit);
  return withFreshStore(workspace, { signal: options.signal }, async (store) => {
    const scope = scopeOf(store.db, options);
    const { rows, total } = await readSlices(scope, by, limit);
    const analyzed = Object.keys(await analyzersRun(store)).length > 0;
    return { by, filter: scope.filter, ...(await readTotals(scope)), analyzed, rows, omitted: total - rows.length };
  });
}
