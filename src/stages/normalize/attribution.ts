import type { Digest, Role, Segment } from "../../model/facts.js";
import { allocate, type Money } from "../../model/money.js";
import { type ContextSource, promptTokens, type Step, type Trace } from "../../model/trace.js";
import { cachedWithin, paidWithin } from "./tokens.js";

/** One source of a call's tokens. */
export interface Part {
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
export function attribute(trace: Trace, visit: (step: Step, parts: Part[]) => void): void {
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

function splitCall(step: Step, sent: Set<Digest>): Part[] {
  const usage = step.usage as NonNullable<Step["usage"]>;
  const parts: Part[] = [];
  const weights: number[] = [];
  const add = (
    source: ContextSource,
    tool: string | null,
    resent: boolean,
    tokens: number,
    cached: number,
    weight: number,
  ): void => {
    if (tokens === 0) return;
    // Tool definitions are all distinct, and there may be hundreds.
    let at =
      source === "tool_definitions"
        ? -1
        : parts.findLastIndex((part) => part.source === source && part.tool === tool && part.resent === resent);
    if (at < 0) {
      at = parts.push({ source, tool, resent, tokens: 0, cachedTokens: 0, cost: 0n }) - 1;
      weights.push(0);
    }
    (parts[at] as Part).tokens += tokens;
    (parts[at] as Part).cachedTokens += cached;
    (weights[at] as number) += weight;
  };
  let position = 0;
  const addPrompt = (source: ContextSource, tool: string | null, resent: boolean, tokens: number): void => {
    const from = position;
    position += tokens;
    add(source, tool, resent, tokens, cachedWithin(step, from, position), paidWithin(step, from, position));
  };

  const { tokens } = step;
  addPrompt("not_exported", null, false, tokens ? tokens.hidden : promptTokens(usage));
  if (tokens) {
    const prompt = step.input.prompt as Segment[];
    prompt.forEach((segment, index) => {
      const resent = index < tokens.shared || sent.has(segment[2]);
      addPrompt(SOURCES[segment[0]], segment[3] ?? null, resent, tokens.segments[index] as number);
    });
    for (let index = tokens.shared; index < prompt.length; index++) {
      const digest = (prompt[index] as Segment)[2];
      if (digest !== "") sent.add(digest);
    }
  }
  const outputRate = step.rates?.output ?? 0;
  add("output", null, false, usage.output, 0, usage.output * outputRate);
  add("reasoning", null, false, usage.reasoning, 0, usage.reasoning * outputRate);
  const untyped = usage.total - position - usage.output - usage.reasoning;
  add("not_exported", null, false, untyped, 0, 0);

  allocate(step.cost ?? 0n, weights).forEach((cost, at) => {
    (parts[at] as Part).cost = cost;
  });
  return parts;
}
