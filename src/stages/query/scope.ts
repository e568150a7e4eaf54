import { AgentProfError, InputFault } from "../../model/errors.js";
import type { Micros } from "../../model/span.js";
import type { Database } from "../../sinks/store/database.js";
import { literal } from "../../sinks/store/sql.js";
import { readTime } from "../decode/time.js";

/** Every filter but `agent` selects whole runs. `agent` selects that agent's spans, and the waste claimed on them. */
export interface Filter {
  /** Runs that start at or after this: a date, a time, or an age such as `7d`. UTC unless it says otherwise. */
  since?: string;
  /** Runs that start before this. */
  until?: string;
  environment?: string;
  release?: string;
  agent?: string;
  source?: string;
}

const UNIT_MICROS = { m: 60e6, h: 3600e6, d: 86_400e6, w: 604_800e6 };

export function parseMoment(text: string, option: string): Micros {
  const age = /^(\d+)\s*([mhdw])$/i.exec(text.trim());
  if (age) return Date.now() * 1000 - Number(age[1]) * UNIT_MICROS[age[2]?.toLowerCase() as keyof typeof UNIT_MICROS];
  const full = text.includes(":") ? text.replace(/([T ]\d\d?:\d\d)(?![:\d])/, "$1:00") : `${text} 00:00:00`;
  try {
    return readTime(full, option) as Micros;
  } catch (error) {
    if (!(error instanceof InputFault)) throw error;
    throw new AgentProfError(
      "usage",
      `${option} must be a date such as 2026-03-14, a time such as 2026-03-14T09:00Z, or an age such as 7d.`,
    );
  }
}

/** Defines the views that reports query: `scope_traces`, `scope_spans`, `scope_context`, `scope_claims`, `scope_issues` and `scope_ledger`. */
export async function applyScope(db: Database, filter: Filter = {}): Promise<void> {
  const { since, until, agent } = filter;
  const isNamed = (column: string, value: string): string => `lower(${column}) = lower(${literal(value.normalize())})`;
  const conditions = [
    since !== undefined && `epoch_us(start_time) >= ${parseMoment(since, "--since")}`,
    until !== undefined && `epoch_us(start_time) < ${parseMoment(until, "--until")}`,
    ...(["environment", "release", "source"] as const).map(
      (column) => filter[column] !== undefined && isNamed(column, filter[column]),
    ),
    agent !== undefined && `trace_id IN (SELECT trace_id FROM counted_spans WHERE ${isNamed("agent", agent)})`,
  ].filter(Boolean);
  const inTraces = conditions.length > 0 ? "trace_id IN (SELECT trace_id FROM scope_traces)" : "true";
  const ofAgent = agent === undefined ? "true" : isNamed("agent", agent);
  const onSpans =
    agent === undefined ? inTraces : "(trace_id, span_id) IN (SELECT (trace_id, span_id) FROM scope_spans)";
  const issues =
    agent === undefined
      ? `FROM issues WHERE ${inTraces}`
      : `SELECT issues.* REPLACE (coalesce(usd, 0) AS claimed_cost_usd)
         FROM issues LEFT JOIN (SELECT issue_id, sum(amount_usd) AS usd FROM scope_claims GROUP BY ALL) USING (issue_id)
         WHERE ${inTraces} AND (${ofAgent} OR usd > 0)`;
  await db.run(`
    CREATE OR REPLACE TEMP VIEW scope_traces AS FROM counted_traces WHERE ${conditions.join(" AND ") || "true"};
    CREATE OR REPLACE TEMP VIEW scope_spans AS FROM counted_spans WHERE ${inTraces} AND ${ofAgent};
    CREATE OR REPLACE TEMP VIEW scope_context AS FROM context_costs WHERE ${inTraces} AND ${ofAgent};
    CREATE OR REPLACE TEMP VIEW scope_claims AS FROM claims WHERE ${onSpans};
    CREATE OR REPLACE TEMP VIEW scope_ledger AS FROM cost_ledger WHERE ${onSpans};
    CREATE OR REPLACE TEMP VIEW scope_issues AS ${issues}`);
}

/** Only the filters that are set. */
export function pickFilter({ since, until, environment, release, agent, source }: Filter): Filter {
  return Object.fromEntries(
    Object.entries({ since, until, environment, release, agent, source }).filter(([, value]) => value !== undefined),
  );
}

export function checkFilter({ since, until }: Filter): void {
  if (since !== undefined) parseMoment(since, "--since");
  if (until !== undefined) parseMoment(until, "--until");
}
