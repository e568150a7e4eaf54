import { isObject, type JsonObject } from "../model/json.js";
import { memoize } from "../model/memo.js";
import type { Cost, CostSplit, Usage } from "../model/span.js";
import { isAbsent, readCost, readTokens } from "./fields.js";

// Usage and cost maps have free-form keys. Buckets are meant to exclude one another, and senders break that.

type Bucket = "input" | "output" | "cacheRead" | "cacheWrite" | "cacheWriteLong" | "reasoning" | "total";

interface Key {
  bucket: Bucket;
  /** `name`: one of several names for the bucket. `part`: adds to it. `inside`: already counted in input or output. */
  role: "name" | "part" | "inside";
}

const KEYS: readonly [RegExp, Bucket, Key["role"]][] = [
  [/^total(tokens|tokencount)?$/, "total", "name"],
  [/^(input|prompt)(tokens|tokencount)?$/, "input", "name"],
  [/^(output|completion|candidates)(tokens|tokencount)?$/, "output", "name"],
  [/^(prompt|input)(tokens?)?details(cacheread|cached)(tokens)?$|^cachedcontenttokencount$/, "cacheRead", "inside"],
  [/^(prompt|input)(tokens?)?detailscache(write|creation)(tokens)?$/, "cacheWrite", "inside"],
  [/^(completion|output)(tokens?)?detailsreasoning(tokens)?$/, "reasoning", "inside"],
  [/^inputcachecreation1h$/, "cacheWriteLong", "part"],
  [/^inputcachecreation(5m)?$/, "cacheWrite", "part"],
  [/^(input)?cache(creation|write)(input)?(tokens)?$/, "cacheWrite", "name"],
  [/^(input|prompt)?cache(d|read|hit)(input)?(tokens)?$/, "cacheRead", "name"],
  [/^(output)?(reasoning|thoughts)(tokens|tokencount)?$/, "reasoning", "name"],
  [/^input(?!.*(priority|flex|details|cache))|^tooluseprompttokencount$/, "input", "part"],
  [/^output(?!.*(priority|flex|details|prediction))/, "output", "part"],
];

const classify = memoize((key: string): Key | null => {
  const folded = key.toLowerCase().replace(/[^a-z0-9]/g, "");
  const found = KEYS.find(([pattern]) => pattern.test(folded));
  return found ? { bucket: found[1], role: found[2] } : null;
});

function emptyBuckets(): Record<Bucket, number> {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, reasoning: 0, total: 0 };
}

/** Null when the map counts no tokens. */
export function readUsage(map: JsonObject, field: string): Usage | null {
  const counts = { name: emptyBuckets(), part: emptyBuckets(), inside: emptyBuckets() };
  let recordsCache = false;
  for (const name in map) {
    const key = classify(name);
    if (!key || isAbsent(map[name])) continue;
    const count = readTokens(map[name], field);
    const buckets = counts[key.role];
    buckets[key.bucket] = key.role === "part" ? buckets[key.bucket] + count : Math.max(buckets[key.bucket], count);
    recordsCache ||= key.bucket.startsWith("cache");
  }
  const { name, part, inside } = counts;
  const cacheRead = Math.max(name.cacheRead, inside.cacheRead);
  const cacheWrite = Math.max(name.cacheWrite, part.cacheWrite + part.cacheWriteLong, inside.cacheWrite);
  const reasoning = Math.max(name.reasoning, inside.reasoning);
  // In {prompt_tokens: 100, prompt_tokens_details.cached_tokens: 80} the 80 are among the 100, so 20 are uncached. If the
  // map also has cache_read_tokens: 80, its sender has made buckets that do not overlap, and its input excludes them.
  const insideInput = (name.cacheRead ? 0 : inside.cacheRead) + (name.cacheWrite ? 0 : inside.cacheWrite);
  const usage: Usage = {
    input: without(name.input + part.input, insideInput),
    cacheRead: recordsCache ? cacheRead : null,
    cacheWrite,
    cacheWriteLong: part.cacheWriteLong,
    output: without(name.output + part.output, name.reasoning ? 0 : inside.reasoning),
    reasoning,
    total: 0,
    note: null,
  };
  if (name.total > 0 && !agrees(sum(usage), name.total)) removeOverlap(usage, name.total, part.input, part.output);
  usage.total = usage.input + usage.output > 0 ? sum(usage) : Math.max(sum(usage), name.total);
  return usage.total > 0 ? usage : null;
}

/** Counts as a source states them. Any may be absent. */
export type Counts = Partial<Record<Bucket, unknown>>;

/**
 * For sources that count cached tokens within the input and reasoning within the output. Some producers do not: a
 * part that exceeds its whole shows it, as does a total that adds the two. `cacheApart` says so outright.
 */
export function readCounts(counts: Counts, field: string, cacheApart = false): Usage | null {
  const read = (count: unknown): number => (isAbsent(count) ? 0 : readTokens(count, field));
  const [input, output, reasoning] = [read(counts.input), read(counts.output), read(counts.reasoning)];
  const cacheRead = read(counts.cacheRead);
  const cacheWriteLong = read(counts.cacheWriteLong);
  const cacheWrite = Math.max(read(counts.cacheWrite), cacheWriteLong);
  const cached = cacheRead + cacheWrite;
  const total = read(counts.total);
  const excess = total - input - output;
  const addsBoth = excess === cached + reasoning;
  const usage: Usage = {
    input: cacheApart || addsBoth || excess === cached ? input : without(input, cached),
    cacheRead: isAbsent(counts.cacheRead) && isAbsent(counts.cacheWrite) ? null : cacheRead,
    cacheWrite,
    cacheWriteLong,
    output: addsBoth || excess === reasoning ? output : without(output, reasoning),
    reasoning,
    total: 0,
    note: null,
  };
  usage.total = input + output > 0 ? sum(usage) : Math.max(sum(usage), total);
  return usage.total > 0 ? usage : null;
}

/** A provider's own usage object, with its details one level down. */
export function readProviderUsage(map: JsonObject, field: string): Usage | null {
  const flat: JsonObject = {};
  for (const [key, value] of Object.entries(map)) {
    if (!isObject(value)) flat[key] = value;
    else for (const [inner, count] of Object.entries(value)) flat[`${key}.${inner}`] = count;
  }
  return readUsage(flat, field);
}

function without(count: number, detail: number): number {
  return detail <= count ? count - detail : count;
}

function sum(usage: Usage): number {
  return usage.input + (usage.cacheRead ?? 0) + usage.cacheWrite + usage.output + usage.reasoning;
}

/** Langfuse's own threshold: buckets may exceed the total by one token or 1%. */
function agrees(buckets: number, total: number): boolean {
  return buckets - total <= Math.max(1, total / 100);
}

/** Takes out of input and output whichever details bring the buckets closest to the total. */
function removeOverlap(usage: Usage, total: number, inputParts: number, outputParts: number): void {
  const read = usage.cacheRead ?? 0;
  const excess = sum(usage) - total;
  let best = { input: 0, output: 0, error: excess };
  for (const input of [0, read, usage.cacheWrite, read + usage.cacheWrite, inputParts, read + inputParts]) {
    for (const output of [0, usage.reasoning, outputParts, usage.reasoning + outputParts]) {
      const error = Math.abs(excess - input - output);
      if (input <= usage.input && output <= usage.output && error < best.error) best = { input, output, error };
    }
  }
  usage.note = "overlap";
  if (!agrees(total + best.error, total)) return;
  usage.input -= best.input;
  usage.output -= best.output;
}

const COST_PARTS: Partial<Record<Bucket, keyof CostSplit>> = {
  input: "input",
  cacheRead: "cacheRead",
  cacheWrite: "cacheWrite",
  cacheWriteLong: "cacheWrite",
  output: "output",
  reasoning: "output",
};

/** `total`, else the sum of the keys. An empty map means that the cost is unknown. */
export function readCostMap(map: JsonObject, field: string): Cost | null {
  const split: CostSplit = { input: 0n, cacheRead: 0n, cacheWrite: 0n, output: 0n };
  let stated: bigint | null = null;
  let summed: bigint | null = null;
  for (const name in map) {
    if (isAbsent(map[name])) continue;
    const amount = readCost(map[name], field);
    const bucket = classify(name)?.bucket;
    const part = bucket && COST_PARTS[bucket];
    if (bucket === "total") stated = amount;
    else summed = (summed ?? 0n) + amount;
    if (part) split[part] += amount;
  }
  const total = stated ?? summed;
  if (total === null) return null;
  const parts = split.input + split.cacheRead + split.cacheWrite + split.output;
  return { total, split: parts > 0n && parts * 100n >= total * 99n && parts * 99n <= total * 100n ? split : null };
}
