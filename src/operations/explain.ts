import type { Abortable } from "../model/abort.js";
import type { Explanation } from "../model/report/explanation.js";
import { readExplanation } from "../queries/explain.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

/** Takes a fix's id or rank, or an issue's id. A unique prefix of an id will do. */
export function explain(workspace: Workspace, id: string, { signal }: Abortable = {}): Promise<Explanation> {
  return withFreshStore(workspace, { signal }, ({ db }) => readExplanation(db, id));
}
