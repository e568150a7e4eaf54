import { AgentProfError } from "../model/errors.js";
import { type SpeedscopeFile, toSpeedscope } from "../sinks/speedscope.js";
import { literal } from "../sinks/store/sql.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { applyScope, type Filter } from "../stages/query/scope.js";
import { readStacks, type StackLimits } from "../stages/report/stacks.js";
import type { Workspace } from "../workspace/workspace.js";

export interface SpeedscopeOptions extends Filter {
  /** Only this run. */
  traceId?: string;
}

/** The viewer loads a file whole, and copes with far more than the report's own graph. */
const LIMITS: StackLimits = { workflow: 1000, agent: 3000, call: 10_000, source: 40_000 };

/** The report's flame graph, as a document for speedscope. */
export async function exportSpeedscope(workspace: Workspace, options: SpeedscopeOptions = {}): Promise<SpeedscopeFile> {
  const { traceId } = options;
  const { db } = await freshStore(workspace);
  await applyScope(db, options);
  const stacks = await readStacks(db, LIMITS, traceId === undefined ? "true" : `trace_id = ${literal(traceId)}`);
  if (traceId !== undefined && stacks.length === 0)
    throw new AgentProfError("not_found", `There is no trace ${traceId} among the runs selected.`);
  return toSpeedscope(traceId ?? workspace.config.project.name, stacks);
}
