import type { ExtractResult } from "../features/lessons/extract.js";
import { learnFrom } from "../features/lessons/extract.js";
import type { Abortable } from "../model/abort.js";
import { DEFAULT_NAMESPACE } from "../record/lessons/files.js";
import { withAnalyzedStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

/** Turns a run's findings, and the forks that cured them, into lessons. A fork stands for its parent too. */
export function extractExperience(
  workspace: Workspace,
  reference?: string,
  { namespace = DEFAULT_NAMESPACE, signal }: Abortable & { namespace?: string } = {},
): Promise<ExtractResult> {
  // The store's write lock keeps two extractions from losing each other's evidence.
  return withAnalyzedStore(
    workspace,
    { signal },
    ({ db }) => learnFrom(db, workspace.root, namespace, reference),
    "write",
  );
}
