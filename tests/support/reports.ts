import { expect } from "vitest";
import { renderDocuments } from "../../src/sinks/export/report-files.js";
import { printReport } from "../../src/sinks/terminal/report.js";
import { Screen } from "../../src/sinks/terminal/screen.js";
import { kindsOf } from "../../src/stages/analyze/registry.js";

const viewOf = (report) => ({ ...report, failureKinds: kindsOf("failure") });

export const sumOf = (items, key) => items.reduce((total, item) => total + Number(item[key]), 0);

export function expectTotalsToAgree({ summary, flame, trend, kinds }) {
  expect(flame).toMatchObject({
    cost_usd: summary.total_cost_usd,
    waste_usd: summary.total_wasted_cost_usd,
    tokens: summary.tokens.total,
  });
  expect(sumOf(flame.children, "cost_usd")).toBeCloseTo(Number(summary.total_cost_usd), 6);
  expect(sumOf(trend.periods, "spend_usd")).toBeCloseTo(Number(summary.total_cost_usd), 6);
  expect(sumOf(trend.periods, "waste_usd")).toBeCloseTo(Number(summary.total_wasted_cost_usd), 6);
  expect(sumOf(trend.periods, "trace_count")).toBe(summary.trace_count);
  expect(sumOf(kinds, "claimed_cost_usd")).toBeCloseTo(Number(summary.total_wasted_cost_usd), 6);
}

export function terminal(report, stream = {}, env = {}) {
  const screen = new Screen(stream, env);
  printReport(screen, viewOf(report));
  return String(screen);
}

/** The Markdown, the page's visible text, and the terminal summary. */
export function outputs(report) {
  const [[, markdown], [, html]] = renderDocuments(viewOf(report));
  const page = html.slice(html.indexOf("<body>"), html.indexOf("<script>")).replace(/<[^>]+>/g, "");
  expect(html).not.toMatch(/NaN|Infinity|>undefined|\[object/);
  return [markdown, page, terminal(report).replace(/\s+/g, " ")];
}
