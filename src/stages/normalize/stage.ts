import type { Step } from "../../model/trace.js";
import type { Database } from "../../sinks/store/database.js";
import { CONTEXT_COLUMNS } from "../../sinks/store/raw-tables.js";
import { completeRows } from "../../sinks/store/schema.js";
import type { ContextRow } from "../protect/safe.js";
import { mergeCopies } from "./duplicates.js";

// A span travels to a worker as a JSON array, which both DuckDB and V8 handle faster than any other form.
// The query and `readStep` below must list the same fields in the same order.

const SPAN_LINE = `concat('[',
  json_array(span_id, parent_id, source, kind, name, status, status_message, model, prompt_name, redactions), ',',
  epoch_us(start_time), ',', coalesce(epoch_us(end_time), -1), ',', copies, ',',
  CASE WHEN total_tokens IS NULL THEN 'null' ELSE concat('[', input_tokens, ',', coalesce(cache_read_tokens, -1), ',',
    cache_write_tokens, ',', cache_write_1h_tokens, ',', output_tokens, ',', reasoning_tokens, ',', total_tokens,
    ',"', usage_note, '"]') END, ',"',
  cost_usd, '",', coalesce(cost_split, 'null'), ',"', input_hash, '","', output_hash, '",',
  coalesce(input_facts, 'null'), ',', coalesce(output_facts, 'null'), ',', coalesce(error_facts, 'null'))`;

type SpanLine = [
  texts: [
    id: string,
    parentId: string | null,
    source: string,
    kind: Step["kind"],
    name: string,
    status: Step["status"],
    message: string | null,
    model: string | null,
    promptName: string | null,
    redactions: string | null,
  ],
  start: number,
  end: number,
  copies: number,
  usage: [number, number, number, number, number, number, number, "overlap" | "estimated" | ""] | null,
  cost: string,
  split: [number, number, number, number] | null,
  inputHash: string,
  outputHash: string,
  input: Step["input"] | null,
  output: Step["output"] | null,
  error: Step["error"],
  previews?: Step["previews"],
];

export interface TraceLine extends ContextRow {
  trace_id: string;
}

/**
 * A query for `(trace_id, line)`: one line for each distinct span, and one with the trace's context. `scope` is a
 * condition on `trace_id`. Merging copies is costly, so only spans that have copies go through it.
 */
export async function traceLinesQuery(db: Database, scope: string, withPreviews: boolean): Promise<string> {
  const line = `concat(${SPAN_LINE}, ${withPreviews ? "',', json_array(input_preview, output_preview)," : ""} ']')`;
  const spans = `(FROM ${completeRows("imported_spans")} WHERE ${scope})`;
  await db.run(`
    CREATE OR REPLACE TEMP TABLE repeated AS
    SELECT hash(trace_id, span_id) AS key FROM ${spans} GROUP BY key HAVING count(*) > 1`);
  const { repeats } = await db.one<{ repeats: number }>("SELECT count(*) AS repeats FROM repeated");
  const isRepeated = "hash(trace_id, span_id) IN (FROM repeated)";
  const distinct =
    repeats === 0
      ? [`(SELECT *, 1 AS copies FROM ${spans})`]
      : [
          `(SELECT *, 1 AS copies FROM ${spans} WHERE NOT ${isRepeated})`,
          `(${mergeCopies(`(FROM ${spans} WHERE ${isRepeated})`)})`,
        ];

  const columns = Object.keys(CONTEXT_COLUMNS);
  // Grouping by every column leaves few rows for a trace, and unlike an aggregate over strings it can spill.
  return `
    ${distinct.map((rows) => `SELECT trace_id, ${line} AS line FROM ${rows}`).join(" UNION ALL ")}
    UNION ALL
    SELECT trace_id, json_object('trace_id', trace_id, ${columns.map((column) => `'${column}', coalesce(t.${column}, s.${column})`)})
    FROM (SELECT DISTINCT trace_id, ${columns} FROM ${spans}) s LEFT JOIN (FROM raw_traces WHERE ${scope}) t USING (trace_id)`;
}

/** Spans of one trace may disagree or be blank. The greatest value stands, so that row order never matters. */
export function mergeContext(into: TraceLine | undefined, line: TraceLine): TraceLine {
  if (!into) return line;
  for (const column of Object.keys(CONTEXT_COLUMNS) as (keyof ContextRow)[]) {
    if ((line[column] ?? "") > (into[column] ?? "")) into[column] = line[column];
  }
  return into;
}

const NO_FACTS = {};

export function readStep(line: unknown[]): Step {
  const fields = line as SpanLine;
  const texts = fields[0];
  const start = fields[1];
  const usage = fields[4];
  const cost = fields[5];
  const split = fields[6];
  const input = fields[9];
  const output = fields[10];
  return {
    id: texts[0],
    parentId: texts[1],
    source: texts[2],
    kind: texts[3],
    name: texts[4],
    start,
    end: Math.max(start, fields[2]),
    ended: fields[2] >= 0,
    status: texts[5],
    message: texts[6],
    model: texts[7],
    promptName: texts[8],
    inputHash: fields[7] || null,
    outputHash: fields[8] || null,
    input: input ?? NO_FACTS,
    output: output ?? NO_FACTS,
    error: fields[11],
    hasInput: input !== null && (input.shape !== undefined || input.prompt !== undefined),
    hasOutput: output !== null && (output.shape !== undefined || output.requests !== undefined),
    copies: fields[3],
    redactions: texts[9],
    previews: fields[12] ?? null,
    parent: null,
    children: [],
    agent: "",
    isTool: texts[3] === "tool",
    isModelCall: false,
    requester: null,
    request: null,
    failed: false,
    usage: usage && {
      input: usage[0],
      cacheRead: usage[1] < 0 ? null : usage[1],
      cacheWrite: usage[2],
      cacheWriteLong: usage[3],
      output: usage[4],
      reasoning: usage[5],
      total: usage[6],
      note: usage[7] || null,
    },
    // DuckDB writes all twelve places.
    cost: cost === "" ? null : BigInt(cost.replace(".", "")),
    costBasis: null,
    split: split && {
      input: BigInt(split[0]),
      cacheRead: BigInt(split[1]),
      cacheWrite: BigInt(split[2]),
      output: BigInt(split[3]),
    },
    rates: null,
    leftOutTokens: 0,
    leftOutCost: 0n,
    tokens: null,
  };
}
