import { getOrAdd } from "../../model/memo.js";
import type { Money } from "../../model/money.js";
import type { JoinedPrompt } from "../../model/trace.js";
import { type PromptTokens, promptTokens, type SegmentList, type Step, type TokenLayout } from "../../model/trace.js";
import { callGroup, sharedLength } from "./prompts.js";
import { firstIndex } from "./running-sums.js";

/** UTF-8 bytes a token: the usual figure, and the densest that we believe (JSON full of numbers, or Chinese). */
const USUAL_BYTES = 4;
const DENSEST_BYTES = 2.2;
/** Role markers and other framing that providers add to each message. */
const FRAMING_TOKENS = 8;

/**
 * Estimates the tokens in each message from its size, scaled to the count that the provider reported. If that would
 * take an implausible density, the export has left part of the prompt out, and the excess is hidden rather than
 * billed to the messages. A prompt that continues the previous one keeps that one's counts, so the growth in the
 * reported count goes to the new messages alone.
 */
export function estimateTokens(steps: readonly Step[]): void {
  const latest = new Map<string, Step>();
  // Subagents of one name take turns, and each continues its own prompt.
  const latestInList = new Map<string, Map<SegmentList, Step>>();
  for (const step of steps) {
    const { prompt } = step;
    const total = step.usage ? promptTokens(step.usage) : 0;
    if (!prompt || total === 0) continue;
    const group = callGroup(step);
    const byList = getOrAdd(latestInList, group, () => new Map<SegmentList, Step>());
    const previous = byList.get(prompt.list) ?? latest.get(group) ?? null;
    latest.set(group, step);
    byList.set(prompt.list, step);

    const known = previous?.tokens;
    const shared = known ? sharedLength(known.prompt, prompt) : 0;
    const continued = known && shared === known.prompt.length ? fitAdded(known, prompt, total) : null;
    const { layout, hidden } = continued ?? fitWhole(prompt, total);
    step.tokens = { prompt, layout, hidden, total, previous, shared };
  }
}

type Fit = Pick<PromptTokens, "layout" | "hidden">;

function fitWhole({ list: { bytes }, length }: JoinedPrompt, total: number): Fit {
  const visible = visibleTokens(total, bytes[length] as number, length);
  return { layout: { bytes, fitted: length, fittedTokens: visible, ends: [] }, hidden: total - visible };
}

/** Null unless the count and the prompt both grew, or neither did. */
function fitAdded(known: PromptTokens, { list: { bytes }, length }: JoinedPrompt, total: number): Fit | null {
  const from = known.prompt.length;
  const growth = total - known.total;
  if (Math.sign(growth) !== Math.sign(length - from)) return null;
  const bytesUpTo = (index: number): number => (bytes[index] as number) - (bytes[from] as number);
  const visible = visibleTokens(growth, bytesUpTo(length), length - from);
  const { fitted, ends } = known.layout;
  const isBranch = fitted + ends.length > from;
  const layout = isBranch ? { ...known.layout, ends: ends.slice(0, from - fitted) } : known.layout;
  const before = tokensBefore(layout, from);
  for (let index = from + 1; index <= length; index++)
    layout.ends.push(before + shareByBytes(visible, bytesUpTo(index), bytesUpTo(length)));
  return { layout, hidden: known.hidden + growth - visible };
}

function visibleTokens(tokens: number, bytes: number, segments: number): number {
  const isPlausible = bytes > 0 && tokens <= bytes / DENSEST_BYTES + FRAMING_TOKENS * segments;
  return isPlausible ? tokens : Math.min(tokens, Math.round(bytes / USUAL_BYTES));
}

function shareByBytes(tokens: number, bytes: number, allBytes: number): number {
  return allBytes > 0 ? Math.round((tokens * bytes) / allBytes) : 0;
}

/** The tokens in this many bytes of the fitted segments. */
export function fittedTokens(layout: TokenLayout, bytes: number): number {
  return shareByBytes(layout.fittedTokens, bytes, layout.bytes[layout.fitted] as number);
}

/** The tokens in the segments before this one. Hidden tokens are not counted. */
export function tokensBefore(layout: TokenLayout, index: number): number {
  if (index > layout.fitted) return layout.ends[index - layout.fitted - 1] as number;
  return fittedTokens(layout, layout.bytes[index] as number);
}

export function tokensAt(layout: TokenLayout, index: number): number {
  return tokensBefore(layout, index + 1) - tokensBefore(layout, index);
}

/** The first segment that ends after this many of the prompt's tokens, or the prompt's length if none does. */
export function segmentAt({ prompt, layout, hidden }: PromptTokens, position: number): number {
  return firstIndex(prompt.length, (index) => hidden + tokensBefore(layout, index + 1) > position);
}

/** The places in a prompt where the price of a token changes: the ends of the cache reads and of the cache writes. */
export function priceChanges({ usage }: Step): number[] {
  const read = usage?.cacheRead ?? 0;
  const written = usage?.cacheWrite ?? 0;
  const changes = read > 0 ? [read] : [];
  if (written > 0) changes.push(read + written);
  return changes;
}

/** How many of the prompt's tokens from `from` to `to` were read from the cache, which holds the front. */
export function cachedWithin(step: Step, from: number, to: number): number {
  return Math.max(0, Math.min(to, step.usage?.cacheRead ?? 0) - from);
}

/** What was paid for the prompt's tokens from `from` to `to`: first come cache reads, then writes, then the rest. */
export function paidWithin(step: Step, from: number, to: number): number {
  const { usage, split } = step;
  if (!usage || !split) return 0;
  const read = usage.cacheRead ?? 0;
  return (
    shareOf(split.cacheRead, read, from, to) +
    shareOf(split.cacheWrite, usage.cacheWrite, from - read, to - read) +
    shareOf(split.input, usage.input, from - read - usage.cacheWrite, to - read - usage.cacheWrite)
  );
}

/** The part of a cost that falls on its tokens from `from` to `to`. */
function shareOf(cost: Money, size: number, from: number, to: number): number {
  const tokens = Math.min(to, size) - Math.max(from, 0);
  return tokens > 0 ? (Number(cost) * tokens) / size : 0;
}
