import type { BaseConfig } from "../../config/settings.js";
import type { Report, SliceTable } from "../../model/report/report.js";
import { literalList } from "../../sinks/store/sql.js";
import type { Store } from "../../sinks/store/store.js";
import { kindsOf } from "../../stages/analyze/registry.js";
import { readAudit } from "../audit.js";
import { collect, readFixes, streamIssues } from "../issues.js";
import { readWaterfall, streamLedger } from "../ledger.js";
import type { Scope } from "../scope.js";
import { readContextShares, readSlices } from "../slices.js";
import { readSummary } from "../summary.js";
import { readExamples } from "./examples.js";
import { readFlame } from "./flame.js";
import { readKindTotals, readMultiAgent } from "./kinds.js";
import { readTrend } from "./trend.js";

const MAX_FIXES = 50;
/** A failure often costs nothing, and would be crowded out by small savings. */
const MAX_EXTRA_FAILURES = 20;
const IS_FAILURE = `list_contains(${literalList(kindsOf("failure"))}, kind)`;
const MAX_ISSUES = 100;
const MAX_LEDGER_ENTRIES = 200;
const MAX_TABLE_ROWS = 20;

/** Every list in the model is bounded, so its size does not grow with the store. */
export async function buildReport(config: BaseConfig, store: Store, scope: Scope, reportId: string): Promise<Report> {
  const summary = await readSummary(store, scope);
  const fixes = await readFixes(scope, `rank <= ${MAX_FIXES} OR ${IS_FAILURE}`, MAX_FIXES + MAX_EXTRA_FAILURES);
  const issues = await collect(streamIssues(scope, "true", MAX_ISSUES));
  const ledger = await collect(streamLedger(scope, MAX_LEDGER_ENTRIES));
  const table = async (by: keyof Report["tables"]): Promise<SliceTable> => {
    const { rows, total } = await readSlices(scope, by, MAX_TABLE_ROWS);
    return { rows, omitted: total - rows.length };
  };
  return {
    report_id: reportId,
    project: config.project.name,
    generated_at: summary.generated_at,
    filter: scope.filter,
    summary,
    fixes,
    issues,
    cost_ledger: ledger,
    omitted: {
      fixes: summary.fix_count - fixes.length,
      issues: summary.issue_count - issues.length,
      cost_ledger: summary.cost_entry_count - ledger.length,
    },
    waterfall: await readWaterfall(scope),
    context: await readContextShares(scope),
    trend: await readTrend(scope, summary),
    tables: { model: await table("model"), agent: await table("agent"), tool: await table("tool") },
    kinds: await readKindTotals(scope),
    multi_agent: summary.issues_by_kind.multi_agent_waste ? await readMultiAgent(scope) : [],
    flame: await readFlame(scope),
    examples: await readExamples(scope, fixes),
    audit: await readAudit(scope, config.privacy.hash_inputs),
  };
}
