import { hash } from "node:crypto";
import type { Finding } from "../../model/finding.js";
import { memoize } from "../../model/memo.js";
import { namePattern } from "../../model/name-pattern.js";
import { FINDING_CLAIMS, FINDINGS } from "../../sinks/store/derived/tables.js";
import type { RowSet } from "../../sinks/store/duckdb/batch.js";
import type { AnyAnalyzer } from "./analyzer.js";
import { totalClaimed } from "./waste.js";

const fixId = memoize((cause: string): string => `fix-${hash("sha256", cause).slice(0, 8)}`);

/** Ids depend only on what was found and where, so they are the same on every run. */
export function addFindings(
  analyzer: Pick<AnyAnalyzer, "key" | "kind">,
  findings: readonly Finding[],
  rows: RowSet,
): void {
  const taken = new Set<string>();
  for (const finding of findings) {
    const { kind = analyzer.kind, traceId, spanIds, subject, cause, claims, overhead } = finding;
    const agent = namePattern(finding.agent);
    let identity = [kind, traceId, spanIds[0], subject, cause].join("\n");
    while (taken.has(identity)) identity += "\n";
    taken.add(identity);
    const issue_id = `${kind}:${hash("sha256", identity).slice(0, 16)}`;
    const fix_id = fixId([kind, agent, subject, cause].join("\n"));
    rows.of(FINDINGS).push({
      issue_id,
      fix_id,
      analyzer: analyzer.key,
      kind,
      trace_id: traceId,
      span_ids: JSON.stringify(spanIds),
      agent,
      subject,
      cause,
      title: finding.title,
      severity: finding.severity,
      confidence: finding.confidence,
      basis: finding.basis,
      first_seen: finding.firstSeen,
      last_seen: finding.lastSeen,
      total_cost_usd: finding.totalCost,
      wasted_cost_usd: overhead?.amount ?? totalClaimed(claims),
      saving_usd: finding.potential ?? 0n,
      overhead_fraction: overhead?.fraction ?? null,
      overhead_baseline_usd: overhead?.baseline ?? null,
      detail: JSON.stringify(finding.detail),
      evidence: JSON.stringify(finding.evidence),
    });
    for (const { spanId, share = null, amount, spanCost } of claims) {
      rows
        .of(FINDING_CLAIMS)
        .push({ issue_id, fix_id, kind, trace_id: traceId, span_id: spanId, share, amount, span_cost: spanCost });
    }
  }
}
