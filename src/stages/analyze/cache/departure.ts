import type { Segment } from "../../../model/facts.js";
import { packSegment, unpackBlocks, unpackSegment } from "../../../model/packed-facts.js";
import type { SafeText } from "../../../model/safe-text.js";
import { sameSegment } from "../../normalize/prompts.js";

/** A prompt's segments with their tokens. */
export interface SizedPrompt {
  segments: Segment[];
  tokens: number[];
  blocks: SafeText | undefined;
}

/** For comparing a prompt with those of other traces, through a table. */
export function outlineText(prompt: SizedPrompt): string {
  return JSON.stringify({ ...prompt, segments: prompt.segments.map(packSegment) });
}

export function readOutline(text: string): SizedPrompt {
  const { segments, tokens, blocks } = JSON.parse(text);
  return { segments: segments.map(unpackSegment), tokens, blocks };
}

/** A change early in a prompt that keeps a stable remainder out of the cache. */
export interface Departure {
  cause: "volatile_line" | "reordered_tools" | "edited_history";
  /** Where, in words: "line 2 of the system prompt". */
  place: string;
  /** Whether it lies in the tool definitions or the system prompt. */
  inHead: boolean;
  /** Tokens that both prompts have, before and after the change: what could have been cached without it. */
  stableTokens: number;
  /** Those of them that lie after it. */
  spoiledTokens: number;
}

/** A volatile part is small: a time, an id, a counter. A larger change is different content. */
const VOLATILE_BYTES = 600;
const VOLATILE_SHARE = 0.2;
const SIMILAR_BYTES = 24;

/** Null when `after` merely continues or replaces `before`. */
export function findDeparture(before: SizedPrompt, after: SizedPrompt, isSameRun: boolean): Departure | null {
  let first = 0;
  while (sameSegment(before.segments[first], after.segments[first])) first++;
  const [old, changed] = [before.segments[first], after.segments[first]];
  if (!old || !changed || changed.digest === "") return null;

  const shared = sum(after.tokens.slice(0, first));
  const { tokens: kept, changedBytes } = keptAfter(before, after, first, isSameRun);
  const { role, size, tool } = changed;
  const departure = (cause: Departure["cause"], place: string, spoiledTokens: number, ahead = 0): Departure => ({
    cause,
    place,
    inHead: role === "definition" || role === "system",
    stableTokens: Math.round(shared + ahead + spoiledTokens),
    spoiledTokens: Math.round(spoiledTokens),
  });

  if (role === "definition" && definitions(before) === definitions(after))
    return departure("reordered_tools", "the tool definitions", kept);
  const isSmall = (bytes: number, tokens: number): boolean =>
    bytes <= Math.max(VOLATILE_BYTES, tokens * 4 * VOLATILE_SHARE);
  const isSystemPrompt = role === "system" && after.segments[first - 1]?.role !== "system" && old.role === "system";
  if (isSystemPrompt && before.blocks && after.blocks) {
    const lines = compareBlocks(before.blocks, after.blocks);
    const perByte = (after.tokens[first] as number) / Math.max(1, size);
    const spoiled = lines.bytesAfter * perByte + kept;
    const ahead = lines.bytesBefore * perByte;
    const place = `${lines.isOneLine ? "line" : "a line at or after line"} ${lines.line} of the system prompt`;
    return isSmall(lines.changedBytes, spoiled + ahead) ? departure("volatile_line", place, spoiled, ahead) : null;
  }
  if (kept === 0) return null;

  const number = after.segments.slice(0, first + 1).filter((other) => other.role !== "definition").length;
  const place =
    role === "definition" ? `the definition of ${tool}` : `message ${number} (${role}${tool ? `, ${tool}` : ""})`;
  const looksVolatile =
    old.role === role && role !== "assistant" && role !== "tool" && Math.abs(size - old.size) <= SIMILAR_BYTES;
  if (looksVolatile && (role === "definition" || size <= VOLATILE_BYTES) && isSmall(changedBytes, kept)) {
    return departure("volatile_line", place, kept);
  }
  return isSameRun && role !== "definition" && role !== "system" ? departure("edited_history", place, kept) : null;
}

/** The tokens from `first` on that the earlier prompt had too, and the bytes that changed among them. */
function keptAfter(
  before: SizedPrompt,
  after: SizedPrompt,
  first: number,
  isSameRun: boolean,
): { tokens: number; changedBytes: number } {
  const earlier = new Map<string, number>();
  for (const { digest } of before.segments.slice(first)) earlier.set(digest, (earlier.get(digest) ?? 0) + 1);
  let [tokens, changedBytes, skipped] = [0, 0, 0];
  for (let index = first; index < after.segments.length; index++) {
    const { size, digest } = after.segments[index] as Segment;
    const left = earlier.get(digest) ?? 0;
    if (left > 0) {
      earlier.set(digest, left - 1);
      tokens += after.tokens[index] as number;
      changedBytes += skipped;
      skipped = 0;
    } else if (index > first && !isSameRun) break;
    else skipped += size;
  }
  return { tokens, changedBytes };
}

function compareBlocks(before: SafeText, after: SafeText) {
  const old = unpackBlocks(before);
  const blocks = unpackBlocks(after);
  const known = new Set(old.map(({ digest }) => digest));
  const firstChanged = blocks.findIndex(({ digest }, index) => digest !== old[index]?.digest);
  const first = firstChanged < 0 ? blocks.length : firstChanged;
  const rest = blocks.slice(first);
  const bytes = (list: typeof blocks): number => sum(list.map(({ size }) => size));
  const line = (rest[0] ?? blocks.at(-1))?.line ?? 1;
  return {
    line,
    isOneLine: rest[1] !== undefined && rest[1].line <= line + 2,
    bytesBefore: bytes(blocks.slice(0, first)),
    bytesAfter: bytes(rest.filter(({ digest }) => known.has(digest))),
    changedBytes: bytes(rest.filter(({ digest }) => !known.has(digest))),
  };
}

function definitions({ segments }: SizedPrompt): string {
  return segments
    .flatMap(({ role, digest }) => (role === "definition" ? [digest] : []))
    .sort()
    .join();
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
