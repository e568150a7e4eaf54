import type { Report, ReportView, Summary } from "../../model/report/report.js";
import { multiAgentBars, waterfallBars } from "../html/bars.js";
import { renderHtml } from "../html/report/page.js";
import { renderSvg } from "../html/svg.js";
import { renderMarkdown } from "../markdown/report.js";
import { isPositive } from "../words/report.js";

const CHARTS = [
  {
    key: "multi_agent_waste_svg",
    suffix: "-multi-agent-waste.svg",
    title: "Multi-agent cost against one agent",
    applies: (report: Report): boolean => report.multi_agent.length > 0,
    bars: multiAgentBars,
  },
  {
    key: "waterfall_svg",
    suffix: "-waterfall.svg",
    title: "Cost waterfall",
    applies: (report: Report): boolean => isPositive(report.summary.total_wasted_cost_usd),
    bars: waterfallBars,
  },
] as const;

/** The names of the charts that this report has. */
export function chartFiles(report: Report): Summary["artifacts"] {
  return Object.fromEntries(
    CHARTS.filter(({ applies }) => applies(report)).map(({ key, suffix }) => [key, report.report_id + suffix]),
  );
}

/** The report's files other than JSON, by name. Null for a chart that this report does not have. */
export function renderDocuments(report: ReportView): [name: string, text: string | null][] {
  return [
    [`${report.report_id}.md`, renderMarkdown(report)],
    [`${report.report_id}.html`, renderHtml(report)],
    ...CHARTS.map(({ suffix, title, applies, bars }): [string, string | null] => [
      report.report_id + suffix,
      applies(report) ? renderSvg(title, bars(report)) : null,
    ]),
  ];
}
