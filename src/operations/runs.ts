import type { Abortable } from "../model/abort.js";
import type { ListedRun, ShownRun } from "../model/runs/summary.js";
import type { Filter } from "../queries/filter.js";
import type { ListOptions, RunStats } from "../queries/runs/list.js";
import { readRunStats, readRuns } from "../queries/runs/list.js";
import { readShownRun } from "../queries/runs/show.js";
import { scopeOf } from "../queries/scope.js";
import { withAnalyzedStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export function listRuns(
  workspace: Workspace,
  options: ListOptions & Abortable = {},
): Promise<{ runs: ListedRun[]; omitted: number }> {
  return withAnalyzedStore(workspace, options, ({ db }) => readRuns(scopeOf(db, options), options));
}

export function showRun(workspace: Workspace, reference?: string, options: Abortable = {}): Promise<ShownRun> {
  return withAnalyzedStore(workspace, options, ({ db }) => readShownRun(db, reference));
}

export function runStats(
  workspace: Workspace,
  options: Filter & Abortable & { limit?: number } = {},
): Promise<RunStats> {
  return withAnalyzedStore(workspace, options, ({ db }) => readRunStats(scopeOf(db, options), options.limit));
}
