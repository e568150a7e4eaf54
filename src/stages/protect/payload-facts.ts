import type { Digest, InputFacts, OutputFacts } from "../../model/facts.js";
import { toText } from "./payload.js";

/** What is taken from one payload before it is dropped. */
export interface Taken<Facts> {
  hash: Digest | null;
  facts: Facts | null;
  /** More of the facts, already written as members of a JSON object. */
  written?: string;
  /** Private: the text from which the preview is cut. */
  text: string | null;
}

export interface PayloadFacts {
  input: Taken<InputFacts>;
  output: Taken<OutputFacts>;
  /** Private: an error that a call returned as its result. */
  carriedError: string | null;
  /** Private: the call's arguments, which its error may name. */
  args: unknown;
}

export function factsJson({ facts, written }: Taken<object>): string | null {
  const json = facts && JSON.stringify(facts);
  if (json === null || written === undefined) return json;
  return json === "{}" ? `{${written}}` : `{${written},${json.slice(1)}`;
}

/** Text that was encoded twice reads better decoded; otherwise the source's own text saves serializing. */
export function previewText(raw: unknown, value: unknown): string | null {
  if (raw === null || (raw === "null" && value === null)) return null;
  if (typeof value === "string") return value;
  return typeof raw === "string" && (raw[0] !== '"' || value === null) ? raw : toText(value ?? raw);
}
