import { wholeNumber } from "../../config/setting.js";
import type { Detail } from "../../model/finding.js";
import { formatCount, formatList, plural } from "../../model/format.js";
import { money } from "../../model/money.js";
import { namePattern } from "../../model/name-pattern.js";
import { defineTable } from "../../sinks/store/duckdb/table.js";
import type { Analyzer } from "./analyzer.js";

export interface UnusedDetail extends Detail {
  tools: string[];
  tokensPerCall: number;
  sums: { calls: number; tokens: number };
}

export interface UnusedRow {
  trace_id: string;
  span_id: string;
  agent: string;
  tools: string[];
  calls: number;
  tokens: number;
  cost: string;
  start: number;
  end: number;
}

/** An agent's calls that declared tools, in one trace. */
interface ToolUseRow {
  trace_id: string;
  agent: string;
  span_id: string;
  calls: number;
  /** Calls whose reply was not exported. */
  unseen: number;
  /** The tools that it called, as a JSON list. */
  used: string;
}

const TOOL_USES = defineTable<ToolUseRow>("tool_uses", {
  trace_id: "prose",
  agent: "text",
  span_id: "prose",
  calls: "int",
  unseen: "int",
  used: "text",
});

const OPTIONS = {
  min_calls: wholeNumber(50, { help: "Calls needed to tell" }),
  min_runs: wholeNumber(5, { help: "Runs needed to tell" }),
};

/**
 * Tool definitions that an agent sends with every call that has tools, and that it never calls in the data. The saving
 * is what their tokens cost, at the rate paid. Removing a tool changes what the model can do, so it is not waste.
 */
export const unusedTools: Analyzer<"unused_tools", typeof OPTIONS, UnusedDetail, UnusedRow> = {
  key: "unused_tools",
  kind: "unused_tools",
  category: "saving",
  help: "Tool definitions always sent and never called",
  options: OPTIONS,
  tables: [TOOL_USES],

  inTrace(trace, _settings, rows) {
    const agents = new Map<string, { span_id: string; calls: number; unseen: number; used: Set<string> }>();
    for (const step of trace.steps) {
      if (step.tokens?.prompt.list.segments[0]?.role !== "definition") continue;
      const known = agents.get(namePattern(step.agent)) ?? {
        span_id: step.id,
        calls: 0,
        unseen: 0,
        used: new Set<string>(),
      };
      agents.set(namePattern(step.agent), known);
      known.calls++;
      known.unseen += Number(!step.hasOutput && !step.error);
    }
    if (agents.size === 0) return [];
    for (const step of trace.steps) {
      const used = agents.get(namePattern(step.agent))?.used;
      if (step.isTool) used?.add(step.name);
      for (const { tool } of step.output.requests ?? []) used?.add(tool);
      // A call that continues another holds only its new segments.
      const known = step.input.continues === undefined ? step.tokens?.shared : 0;
      for (const { role, tool } of step.input.prompt?.slice(known) ?? []) if (role === "tool" && tool) used?.add(tool);
    }
    for (const [agent, { used, ...counts }] of agents) {
      rows.of(TOOL_USES).push({ trace_id: trace.id, agent, ...counts, used: JSON.stringify([...used]) });
    }
    return [];
  },

  acrossTraces: {
    // An agent whose replies were mostly not exported may have called anything.
    query: ({ min_calls, min_runs }) => `
      WITH agents AS (
        SELECT agent, sum(calls) AS calls FROM tool_uses GROUP BY agent
        HAVING sum(calls) >= ${min_calls} AND count(*) >= ${min_runs} AND sum(unseen) * 10 <= sum(calls)),
      used AS (SELECT DISTINCT agent, unnest(from_json(used, '["VARCHAR"]')) AS tool FROM tool_uses),
      sent AS (FROM context_costs ANTI JOIN used USING (agent, tool) WHERE source = 'tool_definitions'),
      unused AS (
        SELECT agent, tool FROM sent JOIN agents a USING (agent) GROUP BY agent, tool, a.calls HAVING sum(sent.calls) >= a.calls),
      lists AS (SELECT agent, list(tool ORDER BY tool) AS tools FROM unused GROUP BY agent),
      costs AS (
        SELECT trace_id, agent, sum(tokens) AS tokens, sum(cost_usd)::VARCHAR AS cost
        FROM sent SEMI JOIN unused USING (agent, tool) GROUP BY ALL)
      SELECT costs.*, tools, u.span_id, u.calls, start_position AS start, end_position AS "end"
      FROM costs JOIN lists USING (agent) JOIN tool_uses u USING (trace_id, agent) JOIN analyzed_traces USING (trace_id)`,

    judge: (rows) =>
      rows.map(({ trace_id, span_id, agent, tools, calls, tokens, cost, start, end }) => ({
        traceId: trace_id,
        spanIds: [span_id],
        agent,
        subject: agent,
        cause: "",
        title: `${agent} sent ${plural(tools.length, "tool definition")} that it never calls`,
        severity: "low",
        confidence: "medium",
        basis: "modelled",
        firstSeen: start,
        lastSeen: end,
        totalCost: money(cost),
        claims: [],
        potential: money(cost),
        detail: { tools, tokensPerCall: Math.round(tokens / calls), sums: { calls, tokens } },
        evidence: [
          {
            spanId: span_id,
            type: "unused_definitions",
            message: `${plural(calls, "call")} in this run declared ${formatList(tools)}.`,
            attributes: { tools, tokens },
          },
        ],
      })),
  },

  advise({ agent, detail: { tools, tokensPerCall, sums } }) {
    const names = formatList(tools.map((tool) => `\`${tool}\``));
    return {
      title: `Remove ${plural(tools.length, "unused tool")} from \`${agent}\``,
      cause: `\`${agent}\` declared ${names} in ${plural(sums.calls, "call")}, about ${formatCount(tokensPerCall)} tokens each time, and never called ${tools.length === 1 ? "it" : "them"}.`,
      change: `Remove ${names} from the tools of \`${agent}\`, or add them only for tasks that need them. Keep any that is there for rare cases.`,
      tests: [`Assert that the tool list of \`${agent}\` holds only tools that some evaluation task calls.`],
      arithmetic: `${formatCount(sums.tokens)} tokens of definitions, at the rate paid for them in each call, cached or not.`,
    };
  },
};
