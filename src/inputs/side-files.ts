import { readFileSync } from "node:fs";
import { MEGABYTE } from "../model/limits.js";
import type { Input } from "./input.js";

const TEXT_FILE = /\.(jsonl?|ndjson|csv|tsv)$/i;
/** A NUL means that the bytes are not plain text, whatever the name says. */
const SIGN_OF_TRACES = /messag|role|span|trace|token|usage|model|llm|tool|step|prompt|cost|usd|input|output|\0/i;

/** A small text file that has none of the words of a trace, such as a table of scores, cannot hold one. */
export function isSideFile({ label, content }: Input): boolean {
  if (content.type !== "file" || content.size > MEGABYTE || !TEXT_FILE.test(label)) return false;
  return !SIGN_OF_TRACES.test(readFileSync(content.path, "latin1"));
}
