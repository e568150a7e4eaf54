import { parseExact } from "../../model/exact-json.js";
import type { InputFacts } from "../../model/facts.js";
import { isObject } from "../../model/json.js";
import { getOrAdd } from "../../model/memo.js";
import type { RunDocument } from "../../model/run-document.js";
import type { Database } from "../../sinks/store/database.js";
import type { CountedSpanRow, CountedTraceRow } from "../../sinks/store/derived-tables.js";
import { completeRows } from "../../sinks/store/schema.js";
import { literal, literalList } from "../../sinks/store/sql.js";
import { mergeCopies } from "../normalize/duplicates.js";

export interface StoredSpan extends CountedSpanRow {
  status_message: string | null;
  input_preview: string | null;
  output_preview: string | null;
  input_body: string | null;
  output_body: string | null;
  input_facts: string | null;
  depth: number;
  /** Whether it is the last child of its parent. */
  isLast: boolean;
}

export interface StoredRun {
  trace: CountedTraceRow;
  /** Depth first, with siblings in time order. */
  spans: StoredSpan[];
}

/** SQL for a run's spans as imported, one row each. Planning a merge takes longer than reading a run with no copies. */
export function importedSpans(traceId: string, hasCopies: boolean): string {
  const rows = `(FROM ${completeRows("imported_spans")} WHERE trace_id = ${literal(traceId)})`;
  return hasCopies ? `(${mergeCopies(rows)})` : rows;
}

export async function loadRun(db: Database, traceId: string): Promise<StoredRun> {
  const ofRun = `trace_id = ${literal(traceId)}`;
  const trace = await db.one<CountedTraceRow>(`FROM counted_traces WHERE ${ofRun}`);
  const { copies } = await db.one<{ copies: number }>(`SELECT max(copies) AS copies FROM counted_spans WHERE ${ofRun}`);
  const batches = db.stream<StoredSpan>(`
    SELECT counted.*, raw.status_message, input_preview, output_preview, input_body, output_body,
      CASE WHEN contains(input_facts, '"messageIndex"') THEN input_facts END AS input_facts
    FROM (FROM counted_spans WHERE ${ofRun}) counted
    JOIN ${importedSpans(traceId, copies > 1)} raw USING (span_id)
    ORDER BY counted.start_time, counted.end_time, span_id`);
  const spans: StoredSpan[] = [];
  // A row filled key by key is a hash table to V8. Its copy takes a fraction of the memory.
  for await (const rows of batches) spans.push(...rows.map((row) => ({ ...row, depth: 0, isLast: false })));
  return { trace, spans: depthFirst(spans) };
}

function depthFirst(spans: StoredSpan[]): StoredSpan[] {
  // A span whose parent is not in the export, or where a cycle was cut, stands at the top.
  const children = new Map<string | null, StoredSpan[]>();
  for (const span of spans) getOrAdd(children, span.parent_missing ? null : span.parent_id, () => []).push(span);
  const ordered: StoredSpan[] = [];
  const stack: StoredSpan[] = [];
  const pushChildren = (parentId: string | null, depth: number): void => {
    for (const [index, span] of (children.get(parentId) ?? []).toReversed().entries()) {
      stack.push(Object.assign(span, { depth, isLast: index === 0 }));
    }
  };
  pushChildren(null, 0);
  for (let span = stack.pop(); span; span = stack.pop()) {
    ordered.push(span);
    pushChildren(span.span_id, span.depth + 1);
  }
  return ordered;
}

export function messageIndexOf({ input_facts }: StoredSpan): number | null {
  return input_facts === null ? null : ((JSON.parse(input_facts) as InputFacts).messageIndex ?? null);
}

/** The document of a recorded run, in the form that `parseExact` gives. Null for a run from any other source. */
export async function loadRecordedRun(db: Database, traceId: string): Promise<RunDocument | null> {
  const [row] = await db.all<{ document: string }>(
    `SELECT document FROM ${completeRows("imported_runs")} WHERE trace_id = $traceId ORDER BY import_id DESC, document LIMIT 1`,
    { traceId },
  );
  return row ? (parseExact(row.document) as RunDocument) : null;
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
