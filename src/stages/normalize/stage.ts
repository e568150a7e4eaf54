import type { Step } from "../../model/trace.js";
import type { Database } from "../../sinks/store/database.js";
import { CONTEXT_COLUMNS } from "../../sinks/store/raw-tables.js";
import { completeRows } from "../../sinks/store/schema.js";
import type { ContextRow } from "../protect/safe.js";
import { mergeCopies, repeatedKeys, SPAN_KEY } from "./duplicates.js";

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

/** Merging holds several copies of each row, so it is given this share of DuckDB's memory at a time. */
const MERGE_SHARE = 1 / 16;
/** Roughly what a row weighs, beside its facts and previews. */
const ROW_BYTES = 600;

/**
 * Queries for `(trace_id, line)`: one line for each distinct span, and some with each trace's context. `scope` is a
 * condition on `trace_id`. Merging copies is costly, so only spans that have copies go through it.
 */
export async function traceLineQueries(db: Database, scope: string, withPreviews: boolean): Promise<string[]> {
  const line = `concat(${SPAN_LINE}, ${withPreviews ? "',', json_array(input_preview, output_preview)," : ""} ']')`;
  const lines = (rows: string): string => `SELECT trace_id, ${line} AS line FROM (${rows})`;
  const spans = `(FROM ${completeRows("imported_spans")} WHERE ${scope})`;
  const sizes = ["input_facts", "output_facts", "input_preview", "output_preview"].map(
    (column) => `coalesce(strlen(${column}), 0)`,
  );
  await db.run(`CREATE OR REPLACE TEMP TABLE repeated AS ${repeatedKeys(spans)}`);
  const { repeats } = await db.one<{ repeats: number }>("SELECT count(*) AS repeats FROM repeated");

  const merges: string[] = [];
  if (repeats > 0) {
    // Rounds follow time, as exports do, so each reads only its own part of the table.
    await db.run(`
      CREATE OR REPLACE TEMP TABLE rounds AS
      SELECT key, first, last, sum(bytes) OVER (ORDER BY first, key ROWS UNBOUNDED PRECEDING) // ${Math.round(db.memoryMegabytes * 1e6 * MERGE_SHARE)} AS round
      FROM (
        SELECT ${SPAN_KEY} AS key, min(start_time) AS first, max(start_time) AS last, sum(${ROW_BYTES} + ${sizes.join(" + ")}) AS bytes
        FROM ${spans} WHERE ${SPAN_KEY} IN (FROM repeated) GROUP BY key)`);
    const rounds = await db.all<Record<"round" | "first" | "last", number>>(
      "SELECT round, min(first) AS first, max(last) AS last FROM rounds GROUP BY round",
    );
    for (const { round, first, last } of rounds) {
      const isInRound = `start_time BETWEEN make_timestamp(${first}::BIGINT) AND make_timestamp(${last}::BIGINT)
        AND ${SPAN_KEY} IN (SELECT key FROM rounds WHERE round = ${round})`;
      merges.push(lines(mergeCopies(`(FROM ${spans} WHERE ${isInRound})`)));
    }
  }
  const singles = lines(
    `SELECT *, 1 AS copies FROM ${spans} ${repeats > 0 ? `WHERE ${SPAN_KEY} NOT IN (FROM repeated)` : ""}`,
  );
  const columns = Object.keys(CONTEXT_COLUMNS);
  // Grouping by every column leaves few rows for a trace, and unlike an aggregate over strings it can spill.
  const contexts = `
    SELECT trace_id, json_object('trace_id', trace_id, ${columns.map((column) => `'${column}', coalesce(t.${column}, s.${column})`)})::VARCHAR AS line
    FROM (SELECT DISTINCT trace_id, ${columns} FROM ${spans}) s LEFT JOIN (FROM raw_traces WHERE ${scope}) t USING (trace_id)`;
  return [singles, contexts, ...merges];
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
