import { isObject, type JsonObject } from "../model/json.js";
import type { MaskedValue } from "../model/run-notes.js";
import { canonical, toText } from "../payload/values.js";
import { IGNORED } from "../privacy/redact/key-globs.js";
import { childPointer, locate } from "./pointer.js";

// Redaction makes different values look alike: two emails both become `[EMAIL]`. The recorder notes an HMAC for each
// placeholder, so that analyzers and forks can still tell which were the same.

const PLACEHOLDER = new RegExp(String.raw`(\[[\p{L}\p{N}_]+\]|${IGNORED})`, "gu");
const TAG_CHARS = 6;

type Digester = (text: string) => string;

/** Compares a value with its redacted copy. */
export function findMasked(raw: unknown, safe: unknown, digest: Digester): MaskedValue[] {
  const found: MaskedValue[] = [];
  const short: Digester = (text) => digest(text).slice(0, TAG_CHARS);
  const path: string[] = [];
  const visit = (before: unknown, after: unknown): void => {
    if (isContainer(before) && isContainer(after)) {
      const keys = Object.keys(after);
      let hasSameKeys = keys.length === Object.keys(before).length;
      for (const key of keys) {
        if (!Object.hasOwn(before, key)) hasSameKeys = false;
        else if (before[key] !== after[key]) {
          path.push(key);
          visit(before[key], after[key]);
          path.pop();
        }
      }
      if (hasSameKeys) return;
    }
    const pointer = path.reduce(childPointer, "");
    const originals = typeof after === "string" ? hiddenTexts(toText(before), after) : null;
    found.push(
      originals
        ? { pointer, digests: originals.map((text) => (text === null ? null : short(text))) }
        : { pointer, whole: short(canonical(before)) },
    );
  };
  visit(raw, safe);
  return found;
}

function isContainer(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null;
}

/** What each placeholder stands for, found by the unchanged text around it. Null if that text was changed too. */
function hiddenTexts(raw: string, safe: string): (string | null)[] | null {
  const [head = "", ...parts] = safe.split(PLACEHOLDER);
  if (parts.length === 0 || !raw.startsWith(head)) return null;
  const hidden: (string | null)[] = [];
  let at = head.length;
  for (let index = 0; index < parts.length; index += 2) {
    const [placeholder, following] = [parts[index] as string, parts[index + 1] as string];
    const earliest = at + (raw.startsWith(placeholder, at) ? placeholder.length : 1);
    const end = index + 2 === parts.length ? raw.length - following.length : raw.indexOf(following, earliest);
    if (end < at || !raw.startsWith(following, end)) return null;
    const text = raw.slice(at, end);
    hidden.push(text === placeholder ? null : text);
    at = end + following.length;
  }
  return hidden;
}

/** A copy in which each placeholder carries its HMAC, as in `[EMAIL#3fQ9xk]`, so that hashing it finds only true repeats. */
export function tellApart<T>(record: T, masked: readonly MaskedValue[] = []): T {
  if (masked.length === 0) return record;
  const copy = structuredClone(record);
  for (const entry of masked) {
    const place = /^\/(input|output|task|metadata\/)/.test(entry.pointer) && locate(copy, entry.pointer);
    if (place) place.holder[place.key] = tagged(place.holder[place.key], entry);
  }
  return copy;
}

function tagged(value: unknown, { digests = [], whole }: MaskedValue): unknown {
  if (typeof value === "string") {
    let index = 0;
    const text = value.replace(PLACEHOLDER, (placeholder) => {
      const tag = whole ?? digests[index++];
      return tag ? `${placeholder.slice(0, -1)}#${tag}${placeholder.at(-1)}` : placeholder;
    });
    return whole && text === value ? `${value}#${whole}` : text;
  }
  if (!whole || value === null) return value;
  if (isObject(value)) return { ...value, _masked: whole };
  return Array.isArray(value) ? [...value, `#${whole}`] : `${value}#${whole}`;
}

/**
 * Whether two inputs that read alike, such as "mail [EMAIL]", hid the same values. A null digest in `now` matches any:
 * there the agent was itself holding a placeholder, which a fork had served it.
 */
export function hidSameValues(now: readonly MaskedValue[], recorded: readonly MaskedValue[]): boolean {
  const earlier = new Map(recorded.map((entry) => [entry.pointer, entry]));
  return now.every(({ pointer, digests = [], whole }) => {
    const other = earlier.get(pointer);
    return (
      other?.whole === whole && digests.every((digest, index) => digest === null || digest === other?.digests?.[index])
    );
  });
}
