import type { Digest, Role, Segment } from "../../model/facts.js";
import { allocate, type Money } from "../../model/money.js";
import { type ContextSource, promptTokens, type Step, type Trace } from "../../model/trace.js";
import { cachedWithin, paidWithin } from "./tokens.js";

/** One source of a call's tokens. */
export interface ContextPiece {
  source: ContextSource;
  tool: string | null;
  /** An earlier call in the trace had already been sent this. */
  resent: boolean;
  tokens: number;
  cachedTokens: number;
  cost: Money;
}

const SOURCES: Record<Role, ContextSource> = {
  system: "system_prompt",
  definition: "tool_definitions",
  user: "user_turns",
  assistant: "assistant_history",
  tool: "tool_results",
};

/** Splits the cost and tokens of every span that has any. Each span's parts sum exactly to its own figures. */
export function attribute(trace: Trace, visit: (step: Step, parts: ContextPiece[]) => void): void {
  const sent = new Set<Digest>();
  for (const step of trace.steps) {
    if (step.usage) visit(step, splitCall(step, sent));
    else if (step.cost) {
      const isFee = step.isTool || step.kind === "retrieval";
      const source = isFee ? "tool_fees" : "not_exported";
      visit(step, [
        { source, tool: isFee ? step.name : null, resent: false, tokens: 0, cachedTokens: 0, cost: step.cost },
      ]);
    }
  }
}

/** The parts of one call, each with its weight in the call's cost. */
class ContextPieces {
  readonly list: ContextPiece[] = [];
  readonly weights: number[] = [];
  /** Prompt tokens added so far. */
  position = 0;

  constructor(private readonly step: Step) {}

  addPrompt(source: ContextSource, tool: string | null, resent: boolean, tokens: number): void {
    const from = this.position;
    const to = from + tokens;
    this.position = to;
    this.add(source, tool, resent, tokens, cachedWithin(this.step, from, to), paidWithin(this.step, from, to));
  }

  add(
    source: ContextSource,
    tool: string | null,
    resent: boolean,
    tokens: number,
    cached: number,
    weight: number,
  ): void {
    if (tokens === 0) return;
    const { list, weights } = this;
    // Tool definitions are all distinct, and there may be hundreds.
    for (let at = source === "tool_definitions" ? -1 : list.length - 1; at >= 0; at--) {
      const part = list[at] as ContextPiece;
      if (part.source !== source || part.tool !== tool || part.resent !== resent) continue;
      part.tokens += tokens;
      part.cachedTokens += cached;
      (weights[at] as number) += weight;
      return;
    }
    list.push({ source, tool, resent, tokens, cachedTokens: cached, cost: 0n });
    weights.push(weight);
  }
}

function splitCall(step: Step, sent: Set<Digest>): ContextPiece[] {
  const usage = step.usage as NonNullable<Step["usage"]>;
  const { tokens } = step;
  const parts = new ContextPieces(step);
  parts.addPrompt("not_exported", null, false, tokens ? tokens.hidden : promptTokens(usage));
  if (tokens) {
    const prompt = step.input.prompt as Segment[];
    for (let index = 0; index < prompt.length; index++) {
      const segment = prompt[index] as Segment;
      const resent = index < tokens.shared || sent.has(segment.digest);
      parts.addPrompt(SOURCES[segment.role], segment.tool ?? null, resent, tokens.segments[index] as number);
    }
    for (let index = tokens.shared; index < prompt.length; index++) {
      const digest = (prompt[index] as Segment).digest;
      if (digest !== "") sent.add(digest);
    }
  }
  const outputRate = step.rates?.output ?? 0;
  parts.add("output", null, false, usage.output, 0, usage.output * outputRate);
  parts.add("reasoning", null, false, usage.reasoning, 0, usage.reasoning * outputRate);
  parts.add("not_exported", null, false, usage.total - parts.position - usage.output - usage.reasoning, 0, 0);

  allocate(step.cost ?? 0n, parts.weights).forEach((cost, at) => {
    (parts.list[at] as ContextPiece).cost = cost;
  });
  return parts.list;
}
