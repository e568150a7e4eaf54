import type {
  BudgetResult,
  Change,
  Changes,
  CheckResult,
  Diff,
  FixChange,
  Shift,
  Side,
  Verdict,
} from "../../model/baseline/baseline.js";
import { formatCompact, formatDuration, formatPercent, formatUsd, plural } from "../../model/format.js";
import type { Usd } from "../../model/report/report.js";
import { labelOf, NO_VALUE } from "./report.js";

// What the terminal, the Markdown and the page all say of a comparison, so that they cannot disagree.

type AnyChange = Change<Usd | number>;

const usd = (value: Usd | number): string => formatUsd(String(value));
const numeric = (format: (value: number) => string) => (value: Usd | number) => format(Number(value));

export const METRICS: Record<keyof Changes, { label: string; show: (value: Usd | number) => string; isRate?: true }> = {
  cost: { label: "Cost", show: usd },
  waste: { label: "Waste", show: usd },
  tokens: { label: "Tokens", show: numeric(formatCompact) },
  cache_hit_rate: { label: "Cache hit rate", show: numeric(formatPercent), isRate: true },
  latency: { label: "Mean latency", show: numeric(formatDuration) },
  failure_rate: { label: "Failure rate", show: numeric(formatPercent), isRate: true },
};

export const VERDICTS: Record<Verdict, string> = {
  worse: "worse",
  better: "better",
  same: "no clear change",
  too_few_runs: "too few runs",
  no_data: "no data",
};

const hundredths = (fraction: number): number => Number((fraction * 100).toFixed(1));
const signed = (value: number): string => `${value > 0 ? "+" : ""}${value}`;

export function signedPercent(fraction: number): string {
  return `${signed(hundredths(fraction))}%`;
}

export function signedUsd(amount: Usd): string {
  return `${Number(amount) > 0 ? "+" : ""}${formatUsd(amount)}`;
}

/** `+20% ±3%`, or for a rate `+2 ±0.5 pt`. */
export function changeOf(metric: keyof Changes, { before, after, change, margin, verdict }: AnyChange): string {
  if (margin === null) return NO_VALUE;
  const within = (scale: number, unit: string): string =>
    margin > 0 && verdict !== "too_few_runs" ? ` ±${hundredths(margin / scale)}${unit}` : "";
  if (METRICS[metric].isRate) return `${signed(hundredths(Number(after) - Number(before)))}${within(1, "")} pt`;
  if (change === null) return Number(after) > 0 ? "from none" : "0%";
  return signedPercent(change) + within(Number(before), "%");
}

export function headline({ metrics: { cost }, after }: Diff): string {
  if (after.compared_runs === 0) return "The two sides have no workflow in common";
  if (cost.before === null || cost.after === null) return "There is no cost to compare";
  const amounts = `from ${formatUsd(cost.before)} to ${formatUsd(cost.after)}`;
  if (cost.verdict === "too_few_runs") return `Too few runs to tell: cost per run went ${amounts}`;
  if (cost.verdict === "same") return `No clear change in cost per run, ${amounts}`;
  const size = cost.change === null ? "" : ` ${formatPercent(Math.abs(cost.change))}`;
  return `Cost per run ${cost.verdict === "worse" ? "rose" : "fell"}${size}, ${amounts}`;
}

export function hasMoved({ metrics: { cost } }: Diff): boolean {
  return cost.verdict === "worse" || cost.verdict === "better";
}

export function fixName({ kind, subject, agent }: FixChange): string {
  return `${labelOf(kind)}: ${[...new Set([subject, agent])].filter(Boolean).join(" in ")}`;
}

/** The fix or the part of the spend that moved furthest in the direction of the whole. Empty if that did not move. */
export function causeOf(diff: Diff): string {
  if (!hasMoved(diff)) return "";
  const along = ({ change_usd }: Shift): number => Number(change_usd) * Math.sign(Number(diff.total_change_usd));
  const fixes = diff.fixes
    .filter(({ certain, potential, basis }) => certain && !potential && basis !== "assumed")
    .map((fix) => ({ ...fix, name: `${fixName(fix)} (${fix.status})` }));
  const [cause] = [...fixes, ...diff.causes.overall].sort((a, b) => along(b) - along(a));
  const dropped = diff.causes.model.find(({ after_usd }) => Number(after_usd) === 0);
  const adopted = diff.causes.model.find(({ before_usd }) => Number(before_usd) === 0);
  return [
    cause && along(cause) > 0 && `The largest cause, at ${signedUsd(cause.change_usd)} a run, is ${cause.name}.`,
    dropped && adopted && `The model ${adopted.name} is new, and ${dropped.name} is gone.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function consequenceOf(diff: Diff): string {
  if (!hasMoved(diff)) return "";
  const amount = formatUsd(diff.total_change_usd.replace("-", ""));
  const effect = diff.metrics.cost.verdict === "worse" ? `added ${amount}` : `saved ${amount}`;
  return `That ${effect} over ${plural(diff.after.compared_runs, "run")}. ${causeOf(diff)}`.trim();
}

export function sidesOf({ before, after }: Diff): string {
  const describe = ({ name, runs, first_start, last_start }: Side): string => {
    const days = new Set([first_start, last_start].map((time) => time?.slice(0, 10)));
    return `${name} (${[plural(runs, "run"), [...days].join(" to ")].filter(Boolean).join(", ")})`;
  };
  return `From ${describe(before)} to ${describe(after)}`;
}

export const METHOD = "Before is weighted to the later mix of workflows. ± is the 95% interval.";

export const STATUS_WORDS: Record<BudgetResult["status"], string> = {
  held: "held",
  broken: "BROKEN",
  unjudged: "not judged",
};

export function checkHeadline({ status, budgets, runs }: CheckResult): string {
  const count = budgets.filter((budget) => budget.status === status).length;
  const all = plural(budgets.length, "budget");
  if (status === "held") return `${all} held over ${plural(runs, "run")}`;
  return `${count} of ${all} ${status === "broken" ? "broken" : "could not be judged"}`;
}
