import type { Effect } from "../model/facts.js";
import { asString, isObject, type JsonObject } from "../model/json.js";
import { memoize } from "../model/memo.js";

const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));

const READS = words(
  "get list read search fetch lookup look find query describe view show check validate verify retrieve retriever " +
    "load browse count inspect stat grep glob ls cat calculate compute think status poll summarize parse preview open visit download scan exists head",
);
const WRITES = words(
  "create update delete remove drop purge wipe destroy truncate insert upsert write edit set put send save add " +
    "modify cancel apply submit upload move rename append replace reset restart revoke grant publish mark login",
);
/** Verbs that are nouns as often: `refund_order` writes, `refund_policy_lookup` does not. */
const WEAK_WRITES = words(
  "refund book pay charge transfer post patch deploy commit push merge close approve order schedule reserve " +
    "issue void assign email notify exchange return install refresh",
);
const CONJUNCTIONS = words("and or then");

const READ_COMMANDS = words("ls cat head tail grep rg find wc pwd stat file tree which diff du df echo cd sort cut nl");
const READ_GIT = /^git\s+(status|log|diff|show|blame|ls-files|rev-parse)\b/;

export function nameWords(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

/** Tests names for any of these whole words, so that "shipping" is no "ping". */
export function namesAnyOf(list: string): (name: string) => boolean {
  const wanted = words(list);
  return memoize((name: string) => nameWords(name).some((word) => wanted.has(word)));
}

const effectOfName = memoize((name: string): Effect | undefined => {
  const parts = nameWords(name);
  const first = parts.findIndex((word) => READS.has(word) || WRITES.has(word));
  const isWrite = (word: string): boolean => WRITES.has(word) || WEAK_WRITES.has(word);
  if (parts.some((word, at) => isWrite(word) && CONJUNCTIONS.has(parts[at - 1] ?? ""))) return "write";
  if (first >= 0) return READS.has(parts[first] as string) ? "read" : "write";
  return parts.some(isWrite) ? "write" : undefined;
});

/** The shell command among a tool's arguments. */
export function commandOf(input: unknown): string | undefined {
  return isObject(input) ? asString(input.command ?? input.cmd) : undefined;
}

/** The argument that may be SQL. `query` comes last, because it is as often a search. */
export function sqlOf(input: JsonObject): string | undefined {
  return asString(input.sql ?? input.statement ?? input.query);
}

/** Whether a tool call only reads. Its arguments outrank its name. Undefined when neither tells. */
export function effectOf(name: string, input: unknown): Effect | undefined {
  const named = effectOfName(name);
  if (!isObject(input)) return named;
  const method = asString(input.method);
  if (method && /^(get|head)$/i.test(method)) return "read";
  if (method && /^(post|put|patch|delete)$/i.test(method)) return "write";
  const sql = sqlOf(input);
  if (sql && /^\s*(insert\s+into|update\s+\S+\s+set|delete\s+from|(drop|alter|create|truncate)\s+table)\b/i.test(sql)) {
    return "write";
  }
  if (named === undefined && sql && /^\s*select\s/i.test(sql)) return "read";
  const command = commandOf(input);
  return command && named !== "write" ? (onlyReads(command) ? "read" : undefined) : named;
}

function onlyReads(command: string): boolean {
  if (/(?<!2)>|\$\(|`|\s-(delete|exec)\b/.test(command)) return false;
  return command.split(/&&|[|;\n]+/).every((step) => {
    const text = step.trim();
    return text === "" || READ_GIT.test(text) || READ_COMMANDS.has(text.split(/\s/, 1)[0] as string);
  });
}
