import type { Store } from "../../sinks/store/store.js";
import type { Workspace } from "../../workspace/workspace.js";
import { readAudit } from "../query/audit.js";
import { collect, readFixes, streamIssues } from "../query/issues.js";
import { readWaterfall, streamLedger } from "../query/ledger.js";
import { applyScope, type Filter, pickFilter } from "../query/scope.js";
import { readContextShares } from "../query/slices.js";
import { readSummary } from "../query/summary.js";
import { readMultiAgent } from "./kinds.js";
import type { Report } from "./model.js";

const MAX_FIXES = 50;
const MAX_ISSUES = 100;
const MAX_LEDGER_ENTRIES = 200;

/** Every list in the model is bounded, so its size does not grow with the store. */
export async function buildReport(
  { config }: Workspace,
  store: Store,
  reportId: string,
  filter: Filter,
): Promise<Report> {
  const { db } = store;
  await applyScope(db, filter);
  const summary = await readSummary(store);
  const fixes = await readFixes(db, "true", MAX_FIXES);
  const issues = await collect(streamIssues(db, "true", MAX_ISSUES));
  const ledger = await collect(streamLedger(db, MAX_LEDGER_ENTRIES));
  return {
    report_id: reportId,
    project: config.project.name,
    generated_at: summary.generated_at,
    filter: pickFilter(filter),
    summary,
    fixes,
    issues,
    cost_ledger: ledger,
    omitted: {
      fixes: summary.fix_count - fixes.length,
      issues: summary.issue_count - issues.length,
      cost_ledger: summary.cost_entry_count - ledger.length,
    },
    waterfall: await readWaterfall(db),
    context: await readContextShares(db),
    multi_agent: summary.issues_by_kind.multi_agent_waste ? await readMultiAgent(db) : [],
    audit: await readAudit(db, config.privacy.hash_inputs),
  };
}
