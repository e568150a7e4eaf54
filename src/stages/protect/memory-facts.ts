import type { MemoryFacts, Terms } from "../../model/facts.js";
import { isObject, type JsonObject } from "../../model/json.js";
import type { Span } from "../../model/span.js";
import { namesAnyOf } from "../../payload/effect.js";
import { stems } from "../../payload/signals/terms.js";
import { canonical, isTrue, toText, valuesText } from "../../payload/values.js";
import type { Hasher } from "../../privacy/hasher.js";

/** Such values are meant to be read, used and then moved on. */
const isBookkeeping = namesAnyOf(
  "cursor offset counter count seq sequence last next since checkpoint watermark summary history note notes scratch scratchpad progress log",
);
const MAX_STEMS = 16;

export function readMemory(
  span: Span,
  input: unknown,
  output: unknown,
  hasher: Hasher,
  encode: (stems: string[]) => Terms | undefined,
): MemoryFacts {
  const key = toText((isObject(input) ? input.key : span.kind === "memory_read" ? input : null) ?? span.name);
  const holder = span.kind === "memory_read" ? output : input;
  const value = isObject(holder) && "value" in holder ? holder.value : holder;
  const facts: MemoryFacts = { key: hasher.digest(key) };
  if (value !== null) {
    facts.value = hasher.digest(canonical(value));
    facts.terms = encode(stems(valuesText(value), MAX_STEMS));
  }
  if (isBookkeeping(key.slice(0, 200))) facts.bookkeeping = true;
  const notes = { ...(isObject(output) && "value" in output ? output : {}), ...span.metadata };
  if (isTrue(notes.stale)) facts.outdated = "flagged";
  else if (hasExpired(notes, span)) facts.outdated = "expired";
  return facts;
}

function hasExpired(notes: JsonObject, { start }: Span): boolean {
  const expires =
    typeof notes.expires_at === "string" && /(Z|[+-]\d\d:?\d\d)$/.test(notes.expires_at)
      ? Date.parse(notes.expires_at)
      : Number.NaN;
  return expires * 1000 < start || Number(notes.age_seconds ?? Number.NaN) > Number(notes.ttl_seconds ?? Number.NaN);
}
