import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import type { Filter } from "../queries/filter.js";
import { readStacks, type StackLimits } from "../queries/report/stacks.js";
import { scopeOf } from "../queries/scope.js";
import { type SpeedscopeFile, toSpeedscope } from "../sinks/export/speedscope.js";
import { literal } from "../sinks/store/sql.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface SpeedscopeOptions extends Filter, Abortable {
  /** Only this run. */
  traceId?: string;
}

/** The viewer loads a file whole, and copes with far more than the report's own graph. */
const LIMITS: StackLimits = { workflow: 1000, agent: 3000, call: 10_000, source: 40_000 };

/** The report's flame graph, as a document for speedscope. */
export async function exportSpeedscope(workspace: Workspace, options: SpeedscopeOptions = {}): Promise<SpeedscopeFile> {
  const { traceId, signal } = options;
  const runs = traceId === undefined ? "true" : `trace_id = ${literal(traceId)}`;
  const stacks = await withFreshStore(workspace, { signal }, ({ db }) =>
    readStacks(scopeOf(db, options), LIMITS, runs),
  );
  if (traceId !== undefined && stacks.length === 0)
    throw new AgentProfError("not_found", `There is no trace ${traceId} among the runs selected.`);
  return toSpeedscope(traceId ?? workspace.config.project.name, stacks);
}
