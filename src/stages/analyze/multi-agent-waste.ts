import { oneOf, setting, wholeNumber } from "../../config/setting.js";
import type { Detail, Evidence, Finding } from "../../model/finding.js";
import { formatList, formatPercent, formatUsd, plural } from "../../model/format.js";
import { formatMoney, money, scaleMoney } from "../../model/money.js";
import type { Analyzer, SettingsOf } from "./analyzer.js";

export interface MultiAgentDetail extends Detail {
  mode: "estimated" | "observed";
  agents: string[];
  ratio: number;
  /** Cost divided by baseline. */
  multiple: number;
  baselineTraces: number;
  sums: { cost: number; baseline: number };
}

export interface MultiAgentRow {
  trace_id: string;
  root_span_id: string;
  root_name: string;
  agents: string;
  start: number;
  end: number;
  cost: string;
  median?: string;
  matches?: number;
  examples?: string[];
}

const MAX_BASELINE_EXAMPLES = 20;
const TASK = "trim(regexp_replace(lower(root_name), '[\\s_-]+', ' ', 'g'))";

const OPTIONS = {
  baseline_mode: oneOf(["estimated", "observed"], "A ratio, or real single-agent runs"),
  baseline_ratio: setting(
    0.5,
    ({ z, numeric }) => numeric(z.number().gt(0).lt(1)),
    "The share of the cost that one agent is assumed to need",
  ),
  min_agents: wholeNumber(2, { least: 2, help: "Distinct agents in a run" }),
  min_overhead: setting(0, ({ usdAmount }) => usdAmount, "The smallest overhead to report, in dollars"),
  min_baseline_matches: wholeNumber(1, { help: "Single-agent runs that make a baseline" }),
};

/**
 * A costed trace with two or more distinct agents, against what one agent would cost: a configured fraction of it
 * (assumed), or the median of successful single-agent runs of the same task (modelled).
 */
export const multiAgentWaste: Analyzer<"multi_agent_waste", typeof OPTIONS, MultiAgentDetail, MultiAgentRow> = {
  key: "multi_agent_waste",
  kind: "multi_agent_waste",
  category: "saving",
  help: "Several agents, against a single-agent baseline",
  options: OPTIONS,

  acrossTraces: {
    query({ baseline_mode, min_agents, min_baseline_matches }) {
      const runs = `
        SELECT trace_id, root_span_id, root_name, agents, start_position AS start, end_position AS "end",
          cost_usd::VARCHAR AS cost, ${TASK} AS task, coalesce(root_input_hash, '') AS input
        FROM analyzed_traces WHERE agent_count >= ${min_agents} AND cost_usd > 0`;
      if (baseline_mode === "estimated") return runs;
      // A run with no input hash is compared with every run of its name.
      return `
        WITH runs AS (${runs}),
        singles AS (
          SELECT trace_id, cost_usd, ${TASK} AS task, unnest(list_distinct(['', root_input_hash])) AS input
          FROM analyzed_traces
          WHERE agent_count = 1 AND cost_usd > 0 AND unpriced_calls = 0 AND error_count = 0 AND status <> 'error'),
        baselines AS (
          SELECT task, input, median(cost_usd)::VARCHAR AS median, count(*) AS matches,
            min(trace_id, ${MAX_BASELINE_EXAMPLES}) AS examples
          FROM singles SEMI JOIN runs USING (task, input) GROUP BY ALL HAVING count(*) >= ${min_baseline_matches})
        FROM runs JOIN baselines USING (task, input)`;
    },
    judge: (rows, settings) => rows.flatMap((row) => compare(row, settings)),
  },

  advise({ subject, issues, detail: { mode, agents, ratio, sums, baselineTraces } }) {
    const multiple = `${(sums.cost / sums.baseline).toFixed(2)}x`;
    return {
      title: `Try \`${subject}\` with one agent`,
      cause:
        `${plural(issues, "run")} of \`${subject}\` used ${agents.length} agents (${formatList(agents)})` +
        (mode === "observed"
          ? ` and cost ${multiple} what successful single-agent runs of the same task cost.`
          : `. One agent is assumed to do the same for ${formatPercent(ratio)} of the cost; nothing in the traces confirms that.`),
      change:
        "Run the same tasks with one agent that has all the tools, compare quality and cost, and keep only the agents that earn their handoffs.",
      tests: [
        `Evaluate a single-agent \`${subject}\` on the same inputs, and assert that the multi-agent one scores better.`,
      ],
      arithmetic:
        mode === "observed"
          ? `Each run's cost, less the median cost of matching single-agent runs (${plural(baselineTraces, "run")} for the largest).`
          : `Each run's cost × (1 − ${ratio}). Use \`--baseline-mode observed\` to compare with real single-agent runs.`,
    };
  },
};

function compare(
  row: MultiAgentRow,
  { baseline_mode: mode, baseline_ratio: ratio, min_overhead }: SettingsOf<typeof OPTIONS>,
): Finding<MultiAgentDetail>[] {
  const cost = money(row.cost);
  const baseline = row.median === undefined ? scaleMoney(cost, ratio) : money(row.median);
  const amount = cost - baseline;
  if (amount <= 0n || baseline <= 0n || amount < money(min_overhead)) return [];
  const agents = JSON.parse(row.agents) as string[];
  const multiple = Number(cost) / Number(baseline);
  const evidence: Evidence = {
    spanId: row.root_span_id,
    type: "multi_agent_waste",
    message: `${agents.length} agents cost ${formatUsd(cost)}, against ${formatUsd(baseline)} for one (${mode}).`,
    attributes: {
      agent_count: agents.length,
      agent_names: agents,
      baseline_mode: mode,
      actual_cost_usd: formatMoney(cost),
      baseline_cost_usd: formatMoney(baseline),
      estimated_overhead_usd: formatMoney(amount),
      cost_multiple: multiple.toFixed(2),
      ...(row.examples ? { baseline_trace_ids: row.examples } : { baseline_ratio: ratio }),
    },
  };
  return [
    {
      traceId: row.trace_id,
      spanIds: [row.root_span_id],
      agent: agents[0] as string,
      subject: row.root_name,
      cause: mode,
      title: `multi-agent trace ${row.trace_id} cost ${multiple.toFixed(2)}x an ${mode} single-agent baseline across ${agents.length} agents`,
      severity: mode === "observed" && multiple >= 2 ? "high" : "medium",
      confidence: mode === "observed" ? "medium" : "low",
      basis: mode === "observed" ? "modelled" : "assumed",
      firstSeen: row.start,
      lastSeen: row.end,
      totalCost: cost,
      claims: [],
      overhead: mode === "observed" ? { amount, fraction: 1, baseline } : { amount, fraction: 1 - ratio, baseline: 0n },
      detail: {
        mode,
        agents,
        ratio,
        multiple,
        baselineTraces: row.matches ?? 0,
        sums: { cost: Number(cost), baseline: Number(baseline) },
      },
      evidence: [evidence],
    },
  ];
}
