import type { Segment } from "../../../model/facts.js";
import { memoize } from "../../../model/memo.js";
import type { Usage } from "../../../model/span.js";
import type { PromptTokens, Step, Trace } from "../../../model/trace.js";
import type { RowSet, TableWriter } from "../../../sinks/store/duckdb/batch.js";
import { findDeparture, outlineText, type SizedPrompt } from "./departure.js";
import { CACHE_CALLS, CACHE_PREFIXES, type CacheCallRow, type CachePrefixRow } from "./tables.js";

interface Call {
  traceId: string;
  step: Step;
  tokens: PromptTokens;
  model: string;
  key: number;
  /** The key of each prefix of the prompt, by its number of segments. */
  prefixes: number[];
}

/** Models whose shortest cacheable prefix is above the usual 1,024 tokens. */
const LONGER_MINIMUMS: readonly [RegExp, number][] = [
  [/haiku-4|opus-4[.-][56]/, 4096],
  [/haiku|sonnet-4[.-]6/, 2048],
];

const modelMinimum = memoize((model) => LONGER_MINIMUMS.find(([pattern]) => pattern.test(model))?.[1] ?? 0);

export function minimumTokens(model: string, configured: number): number {
  return Math.max(configured, modelMinimum(model));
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
  for (const [index, { role, digest }] of segments.entries()) {
    if ((role !== "definition" && role !== "system") || digest === "") break;
    head.prefix = extend(head.prefix, digest);
    head.tokens += tokens[index] as number;
  }
  return head;
}

/** Records each call that is long enough to cache, and each point at which its prompt could have been cached. */
export function collectCacheRows(trace: Trace, configuredMinimum: number, rows: RowSet): void {
  const recorded = new Map<Step, Call>();
  for (const step of trace.steps) {
    const { tokens, model } = step;
    if (!tokens || tokens.total < configuredMinimum || !step.usage || !model || step.inputHash === null) continue;
    const minimum = minimumTokens(model, configuredMinimum);
    if (tokens.total < minimum) continue;
    const previous = (tokens.previous && recorded.get(tokens.previous)) ?? null;
    const key = extend(extend(0, trace.id), step.id);
    const prefixes = prefixKeys(trace.id, step, tokens, previous);
    const call: Call = { traceId: trace.id, step, tokens, model, key, prefixes };
    recorded.set(step, call);
    addPrefixRows(call, minimum, rows.of(CACHE_PREFIXES));
    rows.of(CACHE_CALLS).push(callRow(call, previous));
  }
}

function prefixKeys(traceId: string, step: Step, tokens: PromptTokens, previous: Call | null): number[] {
  // What the export hides may differ between traces, so such a prompt is a sure match only within its own.
  const root = extend(0, tokens.hidden > 0 ? `${step.model} ${traceId} ${step.agent}` : `${step.model}`);
  const keys = previous?.prefixes[0] === root ? previous.prefixes.slice(0, tokens.shared + 1) : [root];
  const prompt = step.input.prompt as Segment[];
  for (let index = keys.length - 1; index < prompt.length; index++)
    keys.push(extend(keys[index] as number, (prompt[index] as Segment).digest));
  return keys;
}

function addPrefixRows(call: Call, minimum: number, table: TableWriter<CachePrefixRow>): void {
  const { step, tokens } = call;
  const prompt = step.input.prompt as Segment[];
  // The middle of a long conversation was recorded by earlier calls. Recording it again would be quadratic.
  const opening = prompt.findIndex((segment) => segment.role === "assistant");
  const recent = Math.min(tokens.shared, tokens.previous?.tokens?.shared ?? 0) - 1;
  let soFar = tokens.hidden;
  for (let index = 0; index < prompt.length; index++) {
    soFar += tokens.segments[index] as number;
    if (soFar < minimum || (index >= opening && index < recent) || !canEndAt(prompt, index)) continue;
    table.push(prefixRow(call, call.key, call.prefixes[index + 1] as number, soFar));
  }
  const visible = tokens.hidden > 0 ? visibleHead(step, call.model) : null;
  // The negated key keeps this weaker match apart from those of the whole prompt.
  if (visible && visible.tokens >= minimum) table.push(prefixRow(call, -call.key, visible.prefix, visible.tokens));
}

function canEndAt(prompt: readonly Segment[], index: number): boolean {
  if (index === prompt.length - 1) return true;
  const role = (prompt[index] as Segment).role;
  return role === "user" || role === "system" || (role !== "assistant" && role !== (prompt[index + 1] as Segment).role);
}

function prefixRow({ traceId, step }: Call, key: number, prefix: number, tokens: number): CachePrefixRow {
  return { trace_id: traceId, call_key: key, prefix, tokens, sent: step.start, answered: step.end };
}

function callRow({ traceId, step, tokens, model, key, prefixes }: Call, previous: Call | null): CacheCallRow {
  const { rates } = step;
  const usage = step.usage as Usage;
  const prompt = step.input.prompt as Segment[];
  const continues = previous !== null && tokens.shared === previous.step.input.prompt?.length;
  const departure =
    previous && !continues && previous.step.end <= step.start
      ? findDeparture(sized(previous.step), sized(step), true)
      : null;
  if (departure) departure.stableTokens += tokens.hidden;
  // A lone message can be compared in part only if it is a system prompt, whose lines are known.
  const hasParts = prompt.length > 1 || step.input.blocks !== undefined;
  const headLength = prompt.findLastIndex((segment) => segment.role === "definition" || segment.role === "system") + 1;
  return {
    call_key: key,
    trace_id: traceId,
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
    head: prefixes[headLength] as number,
    pause_micros: previous && step.start - previous.step.start,
    continued_tokens: continues ? previous.tokens.total : null,
    departure: departure && JSON.stringify(departure),
    outline: previous === null && tokens.hidden === 0 && hasParts ? outlineText(sized(step)) : null,
  };
}
