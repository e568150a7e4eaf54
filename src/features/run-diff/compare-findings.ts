import type { Diagnosis, NamedFinding } from "../../model/runs/diagnosis.js";
import type { StoredRun } from "../../model/runs/stored-run.js";

export function nameFindings({ spans }: StoredRun, { findings }: Diagnosis): NamedFinding[] {
  const names = new Map(spans.filter(({ kind }) => kind !== "model").map(({ span_id, name }) => [span_id, name]));
  return findings.map((finding) => ({
    ...finding,
    subject: finding.step_ids.flatMap((id) => names.get(id) ?? [])[0] ?? "",
  }));
}

/** Step ids shift between runs, so findings are the same if their type and subject are. */
export function among(others: readonly NamedFinding[]): (finding: NamedFinding) => boolean {
  const keyOf = ({ failure_type, subject }: NamedFinding): string => JSON.stringify([failure_type, subject]);
  const keys = new Set(others.map(keyOf));
  return (finding) => keys.has(keyOf(finding));
}
