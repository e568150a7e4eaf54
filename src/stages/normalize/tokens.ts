import type { Segment } from "../../model/facts.js";
import { type PromptTokens, promptTokens, type Step } from "../../model/trace.js";

/** UTF-8 bytes a token: the usual figure, and the densest that we believe (JSON full of numbers, or Chinese). */
const USUAL_BYTES = 4;
const DENSEST_BYTES = 2.2;
/** Role markers and other framing that providers add to each message. */
const FRAMING_TOKENS = 8;

export function callGroup(step: Step): string {
  return `${step.agent}\n${step.name}\n${step.model}`;
}

export function sameSegment(a: Segment | undefined, b: Segment | undefined): boolean {
  return a !== undefined && b !== undefined && a[2] === b[2] && a[2] !== "";
}

/** Gives a call that continues another its whole prompt. Only calls with usage need it, and those that lead to one. */
export function joinPrompts(steps: readonly Step[]): void {
  if (!steps.some((step) => step.input.continues !== undefined && step.usage)) return;
  const byId = new Map<string, Step>();
  for (const step of steps) {
    const { continues, prompt } = step.input;
    const earlier = continues === undefined ? undefined : byId.get(continues)?.input;
    if (earlier?.prompt && prompt)
      step.input = { ...step.input, prompt: earlier.prompt.concat(prompt), blocks: earlier.blocks };
    if (prompt) byId.set(step.id, step);
  }
}

/**
 * Estimates the tokens in each message from its size, scaled to the count that the provider reported. If that would
 * take an implausible density, the export has left part of the prompt out, and the excess is hidden rather than
 * billed to the messages. A prompt that continues the previous one keeps that one's counts, so the growth in the
 * reported count goes to the new messages alone.
 */
export function estimateTokens(steps: readonly Step[]): void {
  const latest = new Map<string, Step>();
  for (const step of steps) {
    const { prompt } = step.input;
    const total = step.usage ? promptTokens(step.usage) : 0;
    if (!prompt || total === 0) continue;
    const group = callGroup(step);
    const previous = latest.get(group) ?? null;
    latest.set(group, step);

    const before = previous?.input.prompt ?? [];
    let shared = 0;
    while (sameSegment(prompt[shared], before[shared])) shared++;
    const known = previous?.tokens;
    const added = known && shared === before.length ? fit(prompt.slice(shared), total - known.total) : null;
    if (known && added && (added.hidden === 0 || shared < prompt.length)) {
      step.tokens = {
        segments: known.segments.concat(added.segments),
        hidden: known.hidden + added.hidden,
        total,
        previous,
        shared,
      };
    } else step.tokens = { ...(fit(prompt, total) as Fit), total, previous, shared };
  }
}

type Fit = Pick<PromptTokens, "segments" | "hidden">;

function fit(segments: readonly Segment[], tokens: number): Fit | null {
  if (tokens < 0 || (tokens === 0 && segments.length > 0)) return null;
  let bytes = 0;
  for (const segment of segments) bytes += segment[1];
  const isPlausible = bytes > 0 && tokens <= bytes / DENSEST_BYTES + FRAMING_TOKENS * segments.length;
  const visible = isPlausible ? tokens : Math.min(tokens, Math.round(bytes / USUAL_BYTES));
  let [sizeSoFar, given] = [0, 0];
  const counts = segments.map((segment) => {
    sizeSoFar += segment[1];
    const count = (bytes > 0 ? Math.round((visible * sizeSoFar) / bytes) : 0) - given;
    given += count;
    return count;
  });
  return { segments: counts, hidden: tokens - visible };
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
  const part = (start: number, size: number, cost: bigint): number => {
    const tokens = Math.min(to, start + size) - Math.max(from, start);
    return tokens > 0 ? (Number(cost) * tokens) / size : 0;
  };
  return (
    part(0, read, split.cacheRead) +
    part(read, usage.cacheWrite, split.cacheWrite) +
    part(read + usage.cacheWrite, usage.input, split.input)
  );
}
