import { formatUsd, plural } from "../../model/format.js";
import { formatMoney, money } from "../../model/money.js";
import type { Report, Usd } from "../../model/report/report.js";
import { SPEND_TYPES } from "../../model/report/report.js";
import { fraction, isPositive, labelOf, shareOf } from "../words/report.js";

// Bar charts as data. The page draws them with CSS, and the Markdown's pictures with SVG.

export type BarTone = "spend" | "light" | "waste" | "failure";

export interface Bar {
  label: string;
  value: string;
  note: string;
  /** The empty space before the first part. It and the sizes are fractions of the chart's width. */
  offset: number;
  parts: { size: number; tone: BarTone }[];
  isTotal?: boolean;
}

const STEP_LABELS: Record<string, string> = {
  successful_span_cost: "Successful calls",
  failed_span_cost: "Failed calls",
  unknown_span_cost: "Calls with no status",
};

/** Spend builds up by status, and then each kind of waste is taken off it. */
export function waterfallBars({ waterfall, summary }: Report): Bar[] {
  const spend = summary.total_cost_usd;
  const bar = (label: string, usd: Usd, from: number, tone: BarTone): Bar => ({
    label,
    value: `${tone === "waste" ? "−" : ""}${formatUsd(usd)}`,
    note: shareOf(usd, spend),
    offset: Math.max(0, fraction(from, spend)),
    parts: [{ size: fraction(usd, spend), tone }],
  });
  const total = (label: string, usd: Usd): Bar => ({ ...bar(label, usd, 0, "spend"), isTotal: true });
  const steps = waterfall.filter(({ amount_usd }) => isPositive(amount_usd));
  let level = 0;
  const rises = steps
    .filter(({ cost_type }) => SPEND_TYPES.includes(cost_type))
    .map(({ cost_type, amount_usd }) => {
      level += Number(amount_usd);
      const tone = cost_type === "failed_span_cost" ? "failure" : "light";
      return bar(STEP_LABELS[cost_type] ?? cost_type, amount_usd, level - Number(amount_usd), tone);
    });
  const falls = steps
    .filter(({ cost_type }) => !SPEND_TYPES.includes(cost_type))
    .map(({ cost_type, amount_usd }) => {
      level -= Number(amount_usd);
      return bar(labelOf(cost_type.replace(/^(wasted|estimated)_|_cost$/g, "")), amount_usd, level, "waste");
    });
  const rest = formatMoney(money(spend) - money(summary.total_wasted_cost_usd));
  return [...rises, total("Spend", spend), ...falls, ...(falls.length > 0 ? [total("Without waste", rest)] : [])];
}

/** For each workflow, what its runs cost and what one agent would. */
export function multiAgentBars({ multi_agent }: Report): Bar[] {
  const most = Math.max(...multi_agent.map(({ cost_usd }) => Number(cost_usd)));
  return multi_agent.flatMap(({ workflow, basis, agent_count, trace_count, cost_usd, baseline_usd, overhead_usd }) => {
    const baseline = { size: fraction(baseline_usd, most), tone: "spend" } as const;
    return [
      {
        label: workflow,
        value: formatUsd(cost_usd),
        note: `${fraction(cost_usd, baseline_usd).toFixed(2)}x, ${plural(agent_count, "agent")}, ${plural(trace_count, "run")}`,
        offset: 0,
        parts: [baseline, { size: fraction(overhead_usd, most), tone: "waste" }],
        isTotal: true,
      },
      {
        label: "with one agent",
        value: formatUsd(baseline_usd),
        note: basis === "assumed" ? "assumed baseline" : "observed baseline",
        offset: 0,
        parts: [baseline],
      },
    ];
  });
}
