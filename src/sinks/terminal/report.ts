import { BASES } from "../../model/finding.js";
import { formatCount, formatPercent, formatUsd, plural } from "../../model/format.js";
import { money } from "../../model/money.js";
import { SPEND_TYPES } from "../../stages/query/ledger.js";
import type { Audit, Fix, Report, WaterfallStep } from "../../stages/report/model.js";
import { left, right, type Screen } from "./screen.js";
import { pad } from "./text.js";

const FIXES_SHOWN = 5;

export function shareOf(part: string, whole: string): string {
  return money(whole) > 0n ? formatPercent(Number(part) / Number(whole)) : "";
}

export function printReport(screen: Screen, { summary, fixes, audit }: Report): void {
  if (summary.span_count === 0) screen.line("There are no spans to report on.");
  else {
    const [from, to] = [summary.first_seen?.slice(0, 10), summary.last_seen?.slice(0, 10)];
    screen.heading(
      `${plural(summary.trace_count, "run")}, ${plural(summary.span_count, "span")}, ${from === to ? from : `${from} to ${to}`}`,
    );
    const spend = summary.total_cost_usd;
    const isUnknown = money(spend) === 0n && summary.unpriced_call_count > 0;
    const bases = BASES.filter((basis) => money(summary.wasted_by_basis_usd[basis]) > 0n);
    const amount = (label: string, usd: string): string[] => [label, formatUsd(usd), shareOf(usd, spend)];
    screen
      .gap()
      .table(
        [left(), right(), right()],
        [
          ["Spend", isUnknown ? "unknown" : formatUsd(spend), ""],
          amount("Waste", summary.total_wasted_cost_usd),
          ...bases.map((basis) => amount(`  ${basis}`, summary.wasted_by_basis_usd[basis])),
          amount("Potential savings", summary.total_potential_savings_usd),
        ],
        { indent: "  " },
      );
    if (summary.analyzers.length === 0) screen.gap().line("No analyzer has been run. Run `agentprof analyze`.");
    else printFixes(screen, fixes, summary.fix_count);
  }
  printNotes(screen, audit);
}

export function printFixes(screen: Screen, fixes: readonly Fix[], total: number, shown = FIXES_SHOWN): void {
  if (fixes.length === 0) {
    screen.gap().line("No known pattern found.");
    return;
  }
  screen.heading("Fix first");
  const listed = fixes.slice(0, shown).map((fix) => ({ fix, ...worth(fix) }));
  const size = Math.max(...listed.map(({ usd }) => usd.length));
  for (const { fix, usd, label } of listed) {
    const lead = `${String(fix.rank).padStart(2)}. ${pad(usd, size, "right")}  `;
    const indent = " ".repeat(lead.length);
    screen.gap().paragraph(fix.title, { lead, style: "bold" }).paragraph(fix.cause, { lead: indent });
    screen.paragraph([label, plural(fix.affected_trace_count, "run"), fix.kind, fix.fix_id].join(" · "), {
      lead: indent,
      style: "dim",
    });
  }
  const more =
    total > listed.length ? `${plural(total - listed.length, "more fix", "more fixes")} in the report. ` : "";
  screen
    .gap()
    .paragraph(`${more}\`agentprof explain ${fixes[0]?.fix_id}\` shows the evidence and the change to make.`, {
      style: "dim",
    });
}

/** A fix's one amount, and what kind of amount it is. */
export function worth(fix: Pick<Fix, "claimed_cost_usd" | "potential_savings_usd" | "basis">): {
  usd: string;
  label: string;
} {
  return money(fix.potential_savings_usd) > 0n
    ? { usd: formatUsd(fix.potential_savings_usd), label: "potential saving" }
    : { usd: formatUsd(fix.claimed_cost_usd), label: `${fix.basis} waste` };
}

export function printNotes(screen: Screen, { notes }: Audit): void {
  if (notes.length > 0) screen.heading("About the export");
  for (const note of notes) screen.paragraph(note, { lead: "  - " });
}

export function printWaterfall(screen: Screen, steps: readonly WaterfallStep[], total: string): void {
  const row = ({ cost_type, entry_count, amount_usd }: WaterfallStep): string[] => [
    SPEND_TYPES.includes(cost_type) ? cost_type : `  of which ${cost_type}`,
    formatCount(entry_count),
    `$${amount_usd}`,
    shareOf(amount_usd, total),
  ];
  const rows = steps.map(row);
  rows.splice(SPEND_TYPES.length, 0, ["total", "", `$${total}`, ""]);
  screen.table([left("Cost type"), right("Entries"), right("Amount"), right("Share")], rows);
}
