import { stringifyExact, withoutNonFinite } from "../model/exact-json.js";
import type { RunDocument } from "../model/run-document.js";
import { type Diagnosis, diagnose, readRunFindings } from "../stages/runs/diagnosis.js";
import { runDocument } from "../stages/runs/document.js";
import { loadRun, type StoredRun } from "../stages/runs/load.js";
import { resolveRun } from "../stages/runs/resolve.js";
import type { Workspace } from "../workspace/workspace.js";
import { analyzedStore } from "./runs.js";

export interface InspectedRun {
  stored: StoredRun;
  /** As plain JSON, without the marks that keep numbers exact. */
  document: RunDocument;
  diagnosis: Diagnosis;
}

export function plainDocument(document: RunDocument): RunDocument {
  const text = stringifyExact(document);
  return JSON.parse(/NaN|Infinity/.test(text) ? withoutNonFinite(text) : text);
}

/** A run from any source, with its steps and findings. */
export async function inspectRun(workspace: Workspace, reference?: string): Promise<InspectedRun> {
  const { db } = await analyzedStore(workspace);
  const id = await resolveRun(db, reference);
  const stored = await loadRun(db, id);
  return {
    stored,
    document: plainDocument(await runDocument(db, stored)),
    diagnosis: diagnose(stored, await readRunFindings(db, id)),
  };
}
