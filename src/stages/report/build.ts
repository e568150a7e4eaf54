import { literalList } from "../../sinks/store/sql.js";
import type { Store } from "../../sinks/store/store.js";
import { FAILURE_KINDS } from "../../workspace/config.js";
import type { Workspace } from "../../workspace/workspace.js";
import { readAudit } from "../query/audit.js";
import { collect, readFixes, streamIssues } from "../query/issues.js";
import { readWaterfall, streamLedger } from "../query/ledger.js";
import { applyScope, type Filter, pickFilter } from "../query/scope.js";
import { readContextShares, readSlices } from "../query/slices.js";
import { readSummary } from "../query/summary.js";
import { readExamples } from "./examples.js";
import { readFlame } from "./flame.js";
import { readKindTotals, readMultiAgent } from "./kinds.js";
import type { Report, SliceTable } from "./model.js";
import { readTrend } from "./trend.js";

const MAX_FIXES = 50;
/** A failure often costs nothing, and would be crowded out by small savings. */
const MAX_EXTRA_FAILURES = 20;
const IS_FAILURE = `list_contains(${literalList(FAILURE_KINDS)}, kind)`;
const MAX_ISSUES = 100;
const MAX_LEDGER_ENTRIES = 200;
const MAX_TABLE_ROWS = 20;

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
  const fixes = await readFixes(db, `rank <= ${MAX_FIXES} OR ${IS_FAILURE}`, MAX_FIXES + MAX_EXTRA_FAILURES);
  const issues = await collect(streamIssues(db, "true", MAX_ISSUES));
  const ledger = await collect(streamLedger(db, MAX_LEDGER_ENTRIES));
  const table = async (by: keyof Report["tables"]): Promise<SliceTable> => {
    const { rows, total } = await readSlices(db, by, MAX_TABLE_ROWS);
    return { rows, omitted: total - rows.length };
  };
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
    trend: await readTrend(db, summary, filter),
    tables: { model: await table("model"), agent: await table("agent"), tool: await table("tool") },
    kinds: await readKindTotals(db),
    multi_agent: summary.issues_by_kind.multi_agent_waste ? await readMultiAgent(db) : [],
    flame: await readFlame(db),
    examples: await readExamples(db, fixes),
    audit: await readAudit(db, config.privacy.hash_inputs),
  };
}
