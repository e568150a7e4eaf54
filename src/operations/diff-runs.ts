import { compareRuns } from "../features/run-diff/diff.js";
import type { Abortable } from "../model/abort.js";
import type { RunDiff } from "../model/runs/diff.js";
import { withAnalyzedStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

/** Compares any two runs, whatever their sources. */
export function diffRuns(
  workspace: Workspace,
  referenceA: string,
  referenceB: string,
  options: Abortable = {},
): Promise<RunDiff> {
  return withAnalyzedStore(workspace, options, ({ db }) => compareRuns(db, referenceA, referenceB));
}
