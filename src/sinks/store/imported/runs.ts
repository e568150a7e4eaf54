import { parseExact } from "../../../model/exact-json.js";
import { isObject } from "../../../model/json.js";
import type { RunDocument } from "../../../model/run-document.js";
import type { StoredSpan } from "../../../model/runs/stored-run.js";
import type { Database } from "../database.js";
import { literal, literalList } from "../sql.js";
import type { Store } from "../store.js";
import { mergeCopies } from "./copies.js";
import { completeRows } from "./tables.js";

/** SQL for a run's spans as imported, one row each. Planning a merge takes longer than reading a run with no copies. */
export function importedSpans(traceId: string, hasCopies: boolean): string {
  const rows = `(FROM ${completeRows("imported_spans")} WHERE trace_id = ${literal(traceId)})`;
  return hasCopies ? `(${mergeCopies(rows)})` : rows;
}

/** The document of a recorded run, in the form that `parseExact` gives. Null for a run from any other source. */
export async function loadRecordedRun(db: Database, traceId: string): Promise<RunDocument | null> {
  const [row] = await db.all<{ document: string }>(
    `SELECT document FROM ${completeRows("imported_runs")} WHERE trace_id = $traceId ORDER BY import_id DESC, document LIMIT 1`,
    { traceId },
  );
  if (!row) return null;
  const document = parseExact(row.document) as RunDocument;
  // A run that shared its id with another has been given its own.
  for (const part of [document.run, ...document.steps]) part.run_id = traceId;
  return document;
}

/** Returns a function from a span's body reference to the payload that `BodyKeeper` took apart. */
export async function loadBodies(db: Database, spans: readonly StoredSpan[]): Promise<(reference: string) => unknown> {
  const digests = new Set(
    spans.flatMap((span) => `${span.input_body ?? ""} ${span.output_body ?? ""}`.split(" ")).filter(Boolean),
  );
  const rows =
    digests.size === 0
      ? []
      : await db.all<{ digest: string; body: string }>(
          `FROM bodies WHERE digest IN (SELECT unnest(${literalList([...digests])}))`,
        );
  const bodies = new Map(rows.map(({ digest, body }) => [digest, JSON.parse(body) as unknown]));
  return (reference) => {
    const [frame, ...messages] = reference.split(" ").map((digest) => bodies.get(digest) ?? null);
    return messages.length === 0 ? frame : isObject(frame) ? { ...frame, messages } : messages;
  };
}

/** The recorded runs that were forked from this one, newest first. */
export async function findForks(db: Database, runId: string): Promise<string[]> {
  const rows = await db.all<{ trace_id: string }>(
    `SELECT trace_id FROM counted_traces
     WHERE trace_id IN (SELECT trace_id FROM ${completeRows("imported_runs")} WHERE contains(document, $mark))
     ORDER BY start_time DESC, trace_id`,
    { mark: `"parent_run":${JSON.stringify(runId)},"from_step":` },
  );
  return rows.map(({ trace_id }) => trace_id);
}

/** Leaves one copy of each kept message, and none that no span refers to. */
export async function tidyBodies({ connection }: Store): Promise<void> {
  await connection.run(`
    DELETE FROM bodies WHERE rowid NOT IN (
      SELECT min(rowid) FROM bodies
      WHERE digest IN (SELECT unnest(string_split(concat_ws(' ', input_body, output_body), ' ')) FROM imported_spans)
      GROUP BY digest)`);
}
