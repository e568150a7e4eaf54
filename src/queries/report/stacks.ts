import type { Stack } from "../../model/report/stack.js";
import type { Database } from "../../sinks/store/database.js";
import { sumUsd } from "../../sinks/store/sql.js";
import type { Scope } from "../scope.js";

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
export function readStacks(scope: Scope, limits: StackLimits, runs = "true"): Promise<Stack[]> {
  return scope.db.withTempTables(async (db) => {
    await db.materialize("own_stacks", ownStacks(scope, runs));
    return foldStacks(db, limits);
  });
}

function ownStacks(scope: Scope, runs: string): string {
  const workflows = `(
    SELECT trace_id, name AS workflow, start_time IS NOT NULL AS timed FROM ${scope.traces} WHERE ${runs})`;
  return `
    SELECT workflow, agent, name AS call,
      CASE WHEN source IN ('tool_results', 'tool_fees') THEN concat_ws(': ', source, tool) ELSE source END AS source,
      sum(cost_usd) AS cost, sum(tokens) AS tokens, bool_or(timed) AS has_clock
    FROM ${scope.context} JOIN ${workflows} USING (trace_id) GROUP BY ALL
    UNION ALL BY NAME
    SELECT workflow, agent, ${CALL} AS call, sum(greatest(0, ${MICROS} - coalesce(covered, 0))) AS micros,
      bool_or(timed OR start_time IS NOT NULL) AS has_clock
    FROM ${scope.spans} JOIN ${workflows} USING (trace_id)
    LEFT JOIN (SELECT hash(trace_id, parent_id) AS parent, sum(${MICROS}) AS covered FROM analyzed_spans GROUP BY parent)
      ON parent = hash(trace_id, span_id)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT workflow, agent, name AS call, fix_id, sum(amount_usd) AS waste
    FROM ${scope.claims} JOIN (SELECT issue_id, fix_id FROM found_issues) USING (issue_id)
      JOIN ${scope.spans} USING (trace_id, span_id) JOIN ${workflows} USING (trace_id)
    GROUP BY ALL`;
}

async function foldStacks(db: Database, limits: StackLimits): Promise<Stack[]> {
  const { size } = await db.one<{ size: number }>("SELECT count(*) AS size FROM own_stacks");
  let rows = `SELECT *, ${["cost", "tokens", "micros"].map(share).join(" + ")} AS weight FROM own_stacks`;
  for (const [depth, level] of LEVELS.entries()) if (size > limits[level]) rows = fold(rows, depth, limits);
  return db.all<Stack>(`
    SELECT [name FOR name IN [${LEVELS}] IF name IS NOT NULL] AS path, ${sumUsd("cost")} AS cost, ${sumUsd("waste")} AS waste,
      coalesce(sum(tokens), 0) AS tokens, CASE WHEN bool_or(has_clock) THEN coalesce(sum(micros), 0) END AS micros,
      list_sort(list_distinct(list(fix_id))) AS fix_ids
    FROM (${rows}) GROUP BY ${LEVELS} ORDER BY ${LEVELS}`);
}
