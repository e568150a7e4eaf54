import { wholeNumber } from "../../config/setting.js";
import type { Segment } from "../../model/facts.js";
import type { Detail, Finding } from "../../model/finding.js";
import { formatCount, plural } from "../../model/format.js";
import { getOrAdd } from "../../model/memo.js";
import type { Money } from "../../model/money.js";
import { namePattern } from "../../model/name-pattern.js";
import type { Step, Trace } from "../../model/trace.js";
import { paidWithin } from "../normalize/tokens.js";
import type { Analyzer } from "./analyzer.js";
import { LargeResults } from "./large-results.js";
import { claimCall, evidenceFor, involving, totalClaimed } from "./waste.js";

export interface OversizeDetail extends Detail {
  tokens: number;
  cap: number;
  sums: { calls: number; excessTokens: number };
}

interface Result {
  tool: string;
  tokens: number;
  /** The first of the calls that carried it. */
  carriers: Step[];
  lastCarrier: Step;
  calls: number;
  totalCost: Money;
  excessTokens: number;
  saving: number;
}

/** Every later call of a session carries a result, so to list them all for each result would be quadratic. */
const MAX_LISTED_CARRIERS = 500;

const OPTIONS = {
  min_tokens: wholeNumber(8000, { help: "The size that counts as too large" }),
  cap_tokens: wholeNumber(2000, { help: "The cap that the saving assumes" }),
};

/**
 * A tool result far larger than an agent needs to act. The saving is what its tokens beyond the cap cost in every
 * call that carried it, at the rate paid in that call. Capping changes what the model sees, so it is not waste.
 */
export const oversizedResults: Analyzer<"oversized_results", typeof OPTIONS, OversizeDetail> = {
  key: "oversized_results",
  kind: "oversized_result",
  category: "saving",
  help: "A very large tool result that later calls carry",
  options: OPTIONS,

  inTrace(trace, { min_tokens, cap_tokens }) {
    const least = Math.max(min_tokens, cap_tokens);
    if (!trace.steps.some(({ tokens }) => tokens && tokens.total > least)) return [];
    const large = new LargeResults(least);
    const results = new Map<string, Result>();
    // Saves building a key for each call that carries a result.
    const bySegment = new Map<Segment, Result>();
    for (const step of trace.steps) {
      if (!step.tokens) continue;
      const carried = large.within(step.tokens);
      if (carried.length === 0) continue;
      const { hidden } = step.tokens;
      const cost = totalClaimed(claimCall(step));
      for (const { segment, tokens, end } of carried) {
        let result = bySegment.get(segment);
        if (!result) {
          result = getOrAdd(results, `${segment.digest} ${segment.size}`, () => newResult(segment, tokens, step));
          bySegment.set(segment, result);
        }
        const excess = tokens - cap_tokens;
        if (result.calls < MAX_LISTED_CARRIERS) result.carriers.push(step);
        result.lastCarrier = step;
        result.calls++;
        result.totalCost += cost;
        result.excessTokens += excess;
        result.saving += paidWithin(step, hidden + end - excess, hidden + end);
      }
    }
    return [...results.values()].map((result) => describeResult(trace, result, cap_tokens));
  },

  advise({ agent, subject, issues, detail: { tokens, cap, sums } }) {
    return {
      title: `Trim the results of \`${subject}\``,
      cause:
        `\`${subject}\` gave \`${agent}\` ${plural(issues, "very large result")} (${formatCount(tokens)} tokens in the costliest), ` +
        `which ${plural(sums.calls, "later model call")} then carried.`,
      change: `Cap \`${subject}\` at about ${formatCount(cap)} tokens: return the fields that the agent needs, and let it page or search for the rest. Check answer quality afterwards.`,
      tests: [
        `Call \`${subject}\` on its largest real input, and assert that the result is under ${formatCount(cap)} tokens.`,
      ],
      arithmetic: `${formatCount(sums.excessTokens)} tokens beyond a cap of ${formatCount(cap)}, over all the calls that carried them, at the rate paid in each.`,
    };
  },
};

function newResult(segment: Segment, tokens: number, step: Step): Result {
  const tool = segment.tool ?? "(unknown tool)";
  return { tool, tokens, carriers: [], lastCarrier: step, calls: 0, totalCost: 0n, excessTokens: 0, saving: 0 };
}

function describeResult(
  trace: Trace,
  { tool, tokens, carriers, lastCarrier, calls, totalCost, excessTokens, saving }: Result,
  cap: number,
): Finding<OversizeDetail> {
  return {
    ...involving(trace, carriers),
    lastSeen: lastCarrier.end,
    totalCost,
    subject: namePattern(tool),
    cause: "",
    title: `A result of ${tool} of ${formatCount(tokens)} tokens was sent in ${plural(calls, "model call")}`,
    severity: calls > 2 ? "medium" : "low",
    confidence: "medium",
    basis: "modelled",
    claims: [],
    potential: BigInt(Math.round(saving)),
    detail: { tokens, cap, sums: { calls, excessTokens } },
    evidence: evidenceFor(carriers, (step) => ({
      spanId: step.id,
      type: "carries_result",
      message: `The prompt of ${step.name} holds this result.`,
      attributes: { result_tokens: tokens, prompt_tokens: step.tokens?.total ?? null },
    })),
  };
}
