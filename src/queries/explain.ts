import { AgentProfError } from "../model/errors.js";
import type { ClaimLine, ExplainedIssue, Explanation } from "../model/report/explanation.js";
import type { Fix, Issue } from "../model/report/report.js";
import type { Database } from "../sinks/store/database.js";
import { readPreviews } from "../sinks/store/imported/previews.js";
import { literal } from "../sinks/store/sql.js";
import { adviseOn, issuesById, readFixes } from "./issues.js";
import { plain } from "./plain.js";
import { scopeOf } from "./scope.js";

const MAX_CLAIM_LINES = 20;

const MAX_PREVIEWS = 3;

export async function readExplanation(db: Database, id: string): Promise<Explanation> {
  const scope = scopeOf(db);
  const found = /^\d{1,3}$/.test(id) ? null : await resolveId(db, id);
  const [fix] = await readFixes(scope, found ? `fix_id = ${literal(found.fix_id)}` : `rank = ${id}`);
  if (!fix) throw notFound(id);
  const issues: ExplainedIssue[] = [];
  for (const issue of await issuesById(scope, found?.issue_id ? [found.issue_id] : fix.example_issue_ids)) {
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
  const { detail } = await db.one<{ detail: string }>(`SELECT detail FROM found_issues WHERE ${ofIssue}`);
  const { cause, arithmetic } = adviseOn(fix, JSON.parse(detail), 1);
  const claims = await db.all<ClaimLine>(`
    SELECT span_id, name, cost_usd AS span_cost_usd, coalesce(alone, amount_usd) AS wasted_cost_usd,
      coalesce(amount_usd, 0) AS claimed_cost_usd
    FROM (SELECT span_id, sum(amount_usd) AS alone FROM found_claims WHERE ${ofIssue} GROUP BY span_id)
    FULL JOIN (SELECT span_id, amount_usd FROM issue_claims WHERE ${ofIssue}) USING (span_id)
    JOIN (FROM analyzed_spans WHERE trace_id = ${literal(issue.affected_traces[0] as string)}) USING (span_id)
    ORDER BY start_position, span_id LIMIT ${MAX_CLAIM_LINES}`);
  return {
    ...issue,
    cause,
    arithmetic,
    claims: plain(claims),
    previews: await readPreviews(db, issue.evidence.slice(0, MAX_PREVIEWS)),
  };
}
