import { type RunDocument, stepSpanIds } from "../../model/run-document.js";
import { type StepNotes, stepNotes } from "../../model/run-notes.js";
import type { AlignedStep, DiffStep } from "../../model/runs/diff.js";
import type { StoredRun, StoredSpan } from "../../model/runs/stored-run.js";
import type { Database } from "../../sinks/store/database.js";
import { importedSpans } from "../../sinks/store/imported/runs.js";
import { align } from "./align.js";

export interface ComparedStep {
  span: StoredSpan;
  notes: StepNotes;
  /** Leaves out keys that change on every call, such as `request_id`. */
  inputHash: string | null;
  outputHash: string | null;
}

/** The calls of a run in time order. A trace that has none is compared by all its spans. */
export async function loadSteps(
  db: Database,
  { trace, spans }: StoredRun,
  { steps }: RunDocument,
): Promise<ComparedStep[]> {
  const hasCopies = spans.some(({ copies }) => copies > 1);
  const rows = await db.all<{ span_id: string; input_hash: string | null; output_hash: string | null }>(`
    SELECT span_id, coalesce(input_facts->>'fingerprint', input_hash) AS input_hash, output_hash
    FROM ${importedSpans(trace.trace_id, hasCopies)}`);
  const hashes = new Map(rows.map((row) => [row.span_id, row]));
  const notesById = new Map(stepSpanIds(steps).map((id, index) => [id, stepNotes(steps[index] ?? {})]));
  return spans
    .filter(({ span_id }) => (steps.length > 0 ? notesById.has(span_id) : span_id !== trace.root_span_id))
    .sort((a, b) => a.start_position - b.start_position)
    .map((span) => {
      const notes = notesById.get(span.span_id) ?? {};
      const { input_hash = null, output_hash = null } = hashes.get(span.span_id) ?? {};
      return { span, notes, inputHash: input_hash, outputHash: output_hash };
    });
}

/** Undefined when it cannot be told. Without payloads, the recorder's HMACs still can. */
function sameInput(a: ComparedStep, b: ComparedStep): boolean | undefined {
  if (a.inputHash && b.inputHash) return a.inputHash === b.inputHash;
  return a.notes.digest && b.notes.digest ? a.notes.digest === b.notes.digest : undefined;
}

function sameOutput(a: ComparedStep, b: ComparedStep): boolean | undefined {
  return a.outputHash && b.outputHash ? a.outputHash === b.outputHash : undefined;
}

/** A model call is often named after its model, which is just what two runs may differ in. */
function likeness(a: ComparedStep, b: ComparedStep): number {
  const sameName = a.span.name === b.span.name;
  if (a.span.kind !== b.span.kind || (!sameName && a.span.kind !== "model")) return 0;
  return 1 + Number(sameName) + (sameInput(a, b) ? 4 : 0) + (sameOutput(a, b) ? 2 : 0);
}

function errorOf({ failed, status_message }: StoredSpan): string | null {
  return failed ? (status_message ?? "") : null;
}

function describe({ span, notes }: ComparedStep): DiffStep {
  const { span_id, kind, name, model, input_preview, output_preview } = span;
  return {
    step_id: span_id,
    kind,
    name,
    model,
    error: errorOf(span),
    input_preview,
    output_preview,
    served: notes.served ?? null,
  };
}

export function alignSteps(stepsA: readonly ComparedStep[], stepsB: readonly ComparedStep[]): AlignedStep[] {
  return align(stepsA, stepsB, likeness).map(([a, b]): AlignedStep => {
    const sides = { a: a && describe(a), b: b && describe(b) };
    if (!a || !b) return { change: a ? "removed" : "added", differences: [], ...sides };
    const same = {
      model: a.span.model === b.span.model,
      input: sameInput(a, b),
      output: sameOutput(a, b),
      error: errorOf(a.span) === errorOf(b.span),
    };
    const differences = (Object.keys(same) as AlignedStep["differences"]).filter((part) => same[part] === false);
    const change = differences.length > 0 ? "changed" : (same.input ?? same.output) ? "same" : "unknown";
    return { change, differences, ...sides };
  });
}

/** Calls made when the last call of that name had failed. */
export function countRetries(steps: readonly ComparedStep[]): number {
  const failing = new Set<string>();
  let retries = 0;
  for (const { span } of steps) {
    if (failing.has(span.name)) retries++;
    if (span.failed) failing.add(span.name);
    else failing.delete(span.name);
  }
  return retries;
}
