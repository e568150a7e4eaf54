import { AgentProfError } from "../model/errors.js";
import type { Database } from "../sinks/store/database.js";
import { literal, toUsd } from "../sinks/store/sql.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { adviseOn, issuesById, readFixes } from "../stages/query/issues.js";
import { plain } from "../stages/query/plain.js";
import { readPreviews, type SpanPreview } from "../stages/query/previews.js";
import { applyScope } from "../stages/query/scope.js";
import type { Fix, Issue, Usd } from "../stages/report/model.js";
import type { Workspace } from "../workspace/workspace.js";

/** What one issue says of one span's cost. */
export interface ClaimLine {
  span_id: string;
  name: string;
  span_cost_usd: Usd;
  /** Taken alone. */
  wasted_cost_usd: Usd;
  claimed_cost_usd: Usd;
}

export interface ExplainedIssue extends Issue {
  cause: string;
  arithmetic: string;
  claims: ClaimLine[];
  previews: SpanPreview[];
}

export interface Explanation {
  /** What was asked about. */
  target: "fix" | "issue";
  fix: Fix;
  /** The issue asked about, or the largest issues of the fix. */
  issues: ExplainedIssue[];
}

const MAX_CLAIM_LINES = 20;
const MAX_PREVIEWS = 3;

/** Takes a fix's id or rank, or an issue's id. A unique prefix of an id will do. */
export async function explain(workspace: Workspace, id: string): Promise<Explanation> {
  const { db } = await freshStore(workspace);
  await applyScope(db);
  const found = /^\d{1,3}$/.test(id) ? null : await resolveId(db, id);
  const [fix] = await readFixes(db, found ? `fix_id = ${literal(found.fix_id)}` : `rank = ${id}`);
  if (!fix) throw notFound(id);
  const issues: ExplainedIssue[] = [];
  for (const issue of await issuesById(db, found?.issue_id ? [found.issue_id] : fix.example_issue_ids)) {
    issues.push(await explainIssue(db, fix, issue));
  }
  return { target: found?.issue_id ? "issue" : "fix", fix, issues };
}

function notFound(id: string): AgentProfError {
  return new AgentProfError("not_found", `There is no fix or issue ${id}. \`agentprof analyze\` lists the fixes.`);
}

async function resolveId(db: Database, id: string): Promise<{ fix_id: string; issue_id: string | null }> {
  const [found, other] = await db.all<{ fix_id: string; issue_id: string | null }>(
    `SELECT DISTINCT fix_id, NULL AS issue_id FROM issues WHERE starts_with(fix_id, $id) OR starts_with(fix_id, 'fix-' || $id)
     UNION ALL SELECT fix_id, issue_id FROM issues WHERE starts_with(issue_id, $id) LIMIT 2`,
    { id: id.trim().toLowerCase() },
  );
  if (!found) throw notFound(id);
  if (other) throw new AgentProfError("usage", `More than one fix or issue starts with ${id}. Give more of the id.`);
  return found;
}

async function explainIssue(db: Database, fix: Fix, issue: Issue): Promise<ExplainedIssue> {
  const ofIssue = `issue_id = ${literal(issue.issue_id)}`;
  const { detail } = await db.one<{ detail: string }>(`SELECT detail FROM findings WHERE ${ofIssue}`);
  const { cause, arithmetic } = adviseOn(fix, JSON.parse(detail), 1);
  const claims = await db.all<ClaimLine>(`
    SELECT span_id, name, cost_usd AS span_cost_usd, coalesce(alone, amount_usd) AS wasted_cost_usd,
      coalesce(amount_usd, 0) AS claimed_cost_usd
    FROM (SELECT span_id, ${toUsd("sum(amount)")} AS alone FROM finding_claims WHERE ${ofIssue} GROUP BY span_id)
    FULL JOIN (SELECT span_id, amount_usd FROM claims WHERE ${ofIssue}) USING (span_id)
    JOIN (FROM counted_spans WHERE trace_id = ${literal(issue.affected_traces[0] as string)}) USING (span_id)
    ORDER BY start_time, span_id LIMIT ${MAX_CLAIM_LINES}`);
  return {
    ...issue,
    cause,
    arithmetic,
    claims: plain(claims),
    previews: await readPreviews(db, issue.evidence.slice(0, MAX_PREVIEWS)),
  };
}
