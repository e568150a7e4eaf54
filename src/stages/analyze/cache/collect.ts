import type { Segment } from "../../../model/facts.js";
import type { PromptTokens, Step, Trace } from "../../../model/trace.js";
import type { RowSet } from "../../../sinks/store/batch.js";
import { CACHE_CALLS, CACHE_PREFIXES } from "../../../sinks/store/derived-tables.js";
import { findDeparture, type SizedPrompt } from "./departure.js";

/** Models whose shortest cacheable prefix is above the usual 1,024 tokens. */
const LONGER_MINIMUMS: readonly [RegExp, number][] = [
  [/haiku-4|opus-4[.-][56]/, 4096],
  [/haiku|sonnet-4[.-]6/, 2048],
];

export function minimumTokens(model: string, configured: number): number {
  return Math.max(configured, LONGER_MINIMUMS.find(([pattern]) => pattern.test(model))?.[1] ?? 0);
}

/** Folds text into a 53-bit key. The text is already an HMAC, so this need only mix well. */
function extend(key: number, text: string): number {
  let low = key >>> 0;
  let high = Math.floor(key / 2 ** 32) ^ 0x41c6ce57;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = Math.imul(low ^ code, 0x9e3779b1) ^ (high >>> 15);
    high = Math.imul(high ^ code, 0x5f356495) ^ (low >>> 13);
  }
  return (Math.imul(high ^ (high >>> 16), 0x85ebca6b) >>> 11) * 2 ** 32 + (low >>> 0);
}

function sized(step: Step): SizedPrompt {
  return {
    segments: step.input.prompt as Segment[],
    tokens: (step.tokens as PromptTokens).segments,
    blocks: step.input.blocks,
  };
}

/** The definitions and system messages that open the exported part of a prompt. */
function visibleHead(step: Step, model: string): { prefix: number; tokens: number } {
  const { segments, tokens } = sized(step);
  const head = { prefix: extend(0, `${model} visible ${step.agent}`), tokens: 0 };
  for (const [index, [role, , digest]] of segments.entries()) {
    if ((role !== "definition" && role !== "system") || digest === "") break;
    head.prefix = extend(head.prefix, digest);
    head.tokens += tokens[index] as number;
  }
  return head;
}

/** Records each call that is long enough to cache, and each point at which its prompt could have been cached. */
export function collectCacheRows(trace: Trace, configuredMinimum: number, rows: RowSet): void {
  const recorded = new Set<Step>();
  for (const step of trace.steps) {
    const { tokens, usage, rates, model } = step;
    if (!tokens || tokens.total < configuredMinimum || !usage || !model || step.inputHash === null) continue;
    const minimum = minimumTokens(model, configuredMinimum);
    if (tokens.total < minimum) continue;
    recorded.add(step);
    const prompt = step.input.prompt as Segment[];
    const callKey = extend(extend(0, trace.id), step.id);

    // What the export hides may differ between traces, so such a prompt is a sure match only within its own.
    let prefix = extend(0, tokens.hidden > 0 ? `${model} ${trace.id} ${step.agent}` : model);
    let head = prefix;
    let soFar = tokens.hidden;
    // The middle of a long conversation was recorded by earlier calls. Recording it again would be quadratic.
    const opening = prompt.findIndex(([role]) => role === "assistant");
    const recent = Math.min(tokens.shared, tokens.previous?.tokens?.shared ?? 0) - 1;
    prompt.forEach(([role, , digest], index) => {
      prefix = extend(prefix, digest);
      soFar += tokens.segments[index] as number;
      if (role === "definition" || role === "system") head = prefix;
      const next = prompt[index + 1]?.[0];
      const canEndHere =
        next === undefined || (role !== "assistant" && (next !== role || role === "user" || role === "system"));
      if (!canEndHere || soFar < minimum || (index >= opening && index < recent)) return;
      rows
        .of(CACHE_PREFIXES)
        .push({ trace_id: trace.id, call_key: callKey, prefix, tokens: soFar, sent: step.start, answered: step.end });
    });

    const visible = tokens.hidden > 0 ? visibleHead(step, model) : null;
    if (visible && visible.tokens >= minimum) {
      // The negated key keeps this weaker match apart from those of the whole prompt.
      rows
        .of(CACHE_PREFIXES)
        .push({ trace_id: trace.id, call_key: -callKey, ...visible, sent: step.start, answered: step.end });
    }

    const previous = tokens.previous && recorded.has(tokens.previous) ? tokens.previous : null;
    const continues = previous !== null && tokens.shared === previous.input.prompt?.length;
    const departure =
      previous && !continues && previous.end <= step.start ? findDeparture(sized(previous), sized(step), true) : null;
    if (departure) departure.stableTokens += tokens.hidden;
    // A lone message can be compared in part only if it is a system prompt, whose lines are known.
    const hasParts = prompt.length > 1 || step.input.blocks !== undefined;
    rows.of(CACHE_CALLS).push({
      call_key: callKey,
      trace_id: trace.id,
      span_id: step.id,
      agent: step.agent,
      name: step.promptName ?? step.name,
      model,
      start_time: step.start,
      cost: step.cost ?? 0n,
      prompt_tokens: tokens.total,
      read_tokens: usage.cacheRead,
      write_tokens: usage.cacheWrite,
      input_rate: rates?.input ?? 0,
      read_rate: rates?.cacheRead ?? null,
      write_rate: rates?.cacheWrite ?? 0,
      long_write_rate: rates?.cacheWriteLong ?? 0,
      head,
      pause_micros: previous && step.start - previous.start,
      continued_tokens: continues ? (previous.tokens as PromptTokens).total : null,
      departure: departure && JSON.stringify(departure),
      outline: previous === null && tokens.hidden === 0 && hasParts ? JSON.stringify(sized(step)) : null,
    });
  }
}
