import { formatUsd, plural } from "../../model/format.js";
import { money } from "../../model/money.js";
import type { ExplainedIssue, Explanation } from "../../model/report/explanation.js";
import { left, right } from "../words/columns.js";
import { worth } from "../words/report.js";
import type { Screen } from "./screen.js";

const EVIDENCE_SHOWN = 4;
const PREVIEW_CHARS = 200;

export function printExplanation(
  screen: Screen,
  { target, fix, issues }: Explanation,
  failureKinds: readonly string[],
): void {
  const [largest] = issues as [ExplainedIssue];
  const about = target === "issue" ? largest : fix;
  const { usd, label } = worth(about, failureKinds);
  const extent =
    target === "issue"
      ? `part of ${fix.fix_id}`
      : `${plural(fix.issue_count, "issue")} in ${plural(fix.affected_trace_count, "run")}`;
  screen
    .heading(fix.title)
    .paragraph([`${usd} ${label}`, extent, `${about.confidence} confidence`, fix.kind].join(" · "), { style: "dim" });

  const overlap = money(about.wasted_cost_usd) - money(about.claimed_cost_usd);
  const shared =
    overlap > 0n
      ? ` That is ${formatUsd(about.wasted_cost_usd)}, of which other issues already claim ${formatUsd(overlap)}.`
      : "";
  screen.heading("What happened").paragraph(about.cause, { lead: "  " });
  screen.heading("The dollars").paragraph(about.arithmetic + shared, { lead: "  " });
  screen.heading("The change").paragraph(fix.recommendation, { lead: "  " });
  screen.heading("A test to add");
  for (const test of fix.recommended_tests) screen.paragraph(test, { lead: "  " });

  printEvidence(screen.heading(target === "issue" ? "Evidence" : "Evidence from the largest issue"), largest);
  if (issues.length > 1) screen.heading("Next largest");
  for (const issue of issues.slice(1)) screen.line(`  ${issue.issue_id}  ${worth(issue, failureKinds).usd}`);
  screen.gap().paragraph(`To stop counting this fix, add ${fix.fix_id} to analyzers.ignore_fixes in agentprof.yml.`, {
    style: "dim",
  });
}

function printEvidence(screen: Screen, issue: ExplainedIssue): void {
  screen.line("  ", [issue.issue_id, "cyan"]).line(`  in trace ${issue.affected_traces[0]}`);
  let shown = "";
  for (const { span_id, message } of issue.evidence.slice(0, EVIDENCE_SHOWN)) {
    screen.gap().paragraph(`${span_id}: ${message}`, { lead: "  " });
    const preview = issue.previews.find((candidate) => candidate.span_id === span_id);
    const sides = Object.entries({ "    in   ": preview?.input_preview, "    out  ": preview?.output_preview });
    // Repeated calls have the same previews.
    if (shown === String(sides)) continue;
    shown = String(sides);
    for (const [lead, text] of sides) {
      if (text)
        screen.paragraph(text.length > PREVIEW_CHARS ? `${text.slice(0, PREVIEW_CHARS)}…` : text, {
          lead,
          style: "dim",
        });
    }
  }
  if (issue.claims.length === 0) return;
  screen.gap().table(
    [left("Span"), right("Cost"), right("Wasted"), right("Claimed")],
    issue.claims.map((claim) => [
      `${claim.name} ${claim.span_id}`,
      ...[claim.span_cost_usd, claim.wasted_cost_usd, claim.claimed_cost_usd].map(formatUsd),
    ]),
    { indent: "  " },
  );
}
