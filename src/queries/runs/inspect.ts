import { stringifyExact, withoutNonFinite } from "../../model/exact-json.js";
import type { RunDocument } from "../../model/run-document.js";
import type { Diagnosis } from "../../model/runs/diagnosis.js";
import type { StoredRun } from "../../model/runs/stored-run.js";
import type { Database } from "../../sinks/store/database.js";
import { diagnose, readRunFindings } from "./diagnosis.js";
import { runDocument } from "./document.js";
import { loadRun } from "./load.js";
import { resolveRun } from "./resolve.js";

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
export async function inspectRun(db: Database, reference?: string): Promise<InspectedRun> {
  const id = await resolveRun(db, reference);
  const stored = await loadRun(db, id);
  return {
    stored,
    document: plainDocument(await runDocument(db, stored)),
    diagnosis: diagnose(stored, await readRunFindings(db, id)),
  };
}
