import type { Money } from "../../model/money.js";
import type { Database } from "../../sinks/store/database.js";
import { sumUsd } from "../query/plain.js";

/** What was spent at one path itself, and not below it. */
export interface Stack {
  /** Workflow, agent, call and context source, as far as they apply. */
  path: string[];
  cost: Money;
  waste: Money;
  tokens: number;
  micros: number;
  fix_ids: string[];
}

const LEVELS = ["workflow", "agent", "call", "source"] as const;

/** How many frames each level may have. Its lighter ones are folded into `(other)`. */
export type StackLimits = Record<(typeof LEVELS)[number], number>;

export const OTHER = "(other)";

/** An agent's own span is its frame, and not a call below it. */
const CALL = "CASE WHEN kind = 'agent' OR (name = agent AND kind IN ('span', 'chain')) THEN NULL ELSE name END";
const MICROS = "epoch_us(end_time) - epoch_us(start_time)";

/** A row's share of a measure, as a whole number so that sums do not depend on their order. */
function share(measure: string): string {
  return `coalesce(round(1e12 * ${measure} / nullif(sum(${measure}) OVER (), 0)), 0)::BIGINT`;
}

function fold(rows: string, depth: number, limits: StackLimits): string {
  const level = LEVELS[depth] as keyof StackLimits;
  const path = LEVELS.slice(0, depth + 1);
  return `
    SELECT * EXCLUDE (total) REPLACE (
      CASE WHEN ${level} IS NULL OR dense_rank() OVER (ORDER BY ${level} IS NULL, total DESC, ${path}) <= ${limits[level]}
      THEN ${level} ELSE '${OTHER}' END AS ${level})
    FROM (SELECT *, sum(weight) OVER (PARTITION BY ${path}) AS total FROM (${rows}))`;
}

/** The scope's cost, waste, tokens and time, merged across runs. `runs` is a SQL condition on `trace_id`. */
export async function readStacks(db: Database, limits: StackLimits, runs = "true"): Promise<Stack[]> {
  const workflows = `(SELECT trace_id, name AS workflow FROM scope_traces WHERE ${runs})`;
  await db.run(`
    CREATE OR REPLACE TEMP TABLE own_stacks AS
    SELECT workflow, agent, name AS call,
      CASE WHEN source IN ('tool_results', 'tool_fees') THEN concat_ws(': ', source, tool) ELSE source END AS source,
      sum(cost_usd) AS cost, sum(tokens) AS tokens
    FROM scope_context JOIN ${workflows} USING (trace_id) GROUP BY ALL
    UNION ALL BY NAME
    SELECT workflow, agent, ${CALL} AS call, sum(greatest(0, ${MICROS} - coalesce(covered, 0))) AS micros
    FROM scope_spans JOIN ${workflows} USING (trace_id)
    LEFT JOIN (SELECT hash(trace_id, parent_id) AS parent, sum(${MICROS}) AS covered FROM counted_spans GROUP BY parent)
      ON parent = hash(trace_id, span_id)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT workflow, agent, name AS call, fix_id, sum(amount_usd) AS waste
    FROM scope_claims JOIN (SELECT issue_id, fix_id FROM findings) USING (issue_id)
      JOIN scope_spans USING (trace_id, span_id) JOIN ${workflows} USING (trace_id)
    GROUP BY ALL`);
  const { size } = await db.one<{ size: number }>("SELECT count(*) AS size FROM own_stacks");
  let rows = `SELECT *, ${["cost", "tokens", "micros"].map(share).join(" + ")} AS weight FROM own_stacks`;
  for (const [depth, level] of LEVELS.entries()) if (size > limits[level]) rows = fold(rows, depth, limits);
  return db.all<Stack>(`
    SELECT [name FOR name IN [${LEVELS}] IF name IS NOT NULL] AS path, ${sumUsd("cost")} AS cost, ${sumUsd("waste")} AS waste,
      coalesce(sum(tokens), 0) AS tokens, coalesce(sum(micros), 0) AS micros, list_sort(list_distinct(list(fix_id))) AS fix_ids
    FROM (${rows}) GROUP BY ${LEVELS} ORDER BY ${LEVELS}`);
}
