import type { AnalyzedTrace } from "../../model/analyzed-rows.js";
import type { InputFacts } from "../../model/facts.js";
import { getOrAdd } from "../../model/memo.js";
import type { StoredRun, StoredSpan } from "../../model/runs/stored-run.js";
import type { Database } from "../../sinks/store/database.js";
import { importedSpans } from "../../sinks/store/imported/runs.js";
import { literal } from "../../sinks/store/sql.js";

export async function loadRun(db: Database, traceId: string): Promise<StoredRun> {
  const ofRun = `trace_id = ${literal(traceId)}`;
  const trace = await db.one<AnalyzedTrace>(`FROM analyzed_traces WHERE ${ofRun}`);
  const { copies } = await db.one<{ copies: number }>(
    `SELECT max(copies) AS copies FROM analyzed_spans WHERE ${ofRun}`,
  );
  const batches = db.stream<StoredSpan>(`
    SELECT counted.*, raw.status_message, input_preview, output_preview, input_body, output_body,
      CASE WHEN contains(input_facts, '"messageIndex"') THEN input_facts END AS input_facts
    FROM (FROM analyzed_spans WHERE ${ofRun}) counted
    JOIN ${importedSpans(traceId, copies > 1)} raw USING (span_id)
    ORDER BY start_position, end_position, span_id`);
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
