import type { Danger } from "../../model/facts.js";
import { asString, isObject, type JsonObject } from "../../model/json.js";
import { memoize } from "../../model/memo.js";
import { anyOf } from "../../model/patterns.js";
import { commandOf, namesAnyOf, nameWords, sqlOf } from "../effect.js";
import { isVolatileKey } from "../values.js";

const IDENTIFYING = new Set(
  (
    "id ids uuid path file filename dir directory folder url uri key name to recipient email table collection database " +
    "index bucket branch repo host reference ref number sku ticket order account resource service"
  ).split(" "),
);
const ABOUT_THE_CALLER = /^(user|customer|session|tenant|org|organization|workspace|project)$/;
const SQL_TABLE = /\b(?:from|into|update|table(?: if exists)?|truncate)\s+["`[]?(?!table\b)([\w.]+)/i;
const MAX_TARGET_CHARS = 300;

/** How well a key says what a tool acts on: 0 for not at all. `order_id` beats `user_id` for `get_order`. */
const keyRanks = memoize((tool: string) =>
  memoize((key: string): number => {
    const words = nameWords(key);
    if (!IDENTIFYING.has(words.at(-1) ?? "") || isVolatileKey(key)) return 0;
    if (nameWords(tool).some((word) => word.replace(/s$/, "") === words[0])) return 3;
    return ABOUT_THE_CALLER.test(words[0] ?? "") ? 1 : 2;
  }),
);

/** What a call acts on: an id, path, URL or table, or for a shell its program. Null when the arguments name nothing. */
export function targetOf(tool: string, input: unknown): string | null {
  if (!isObject(input)) return null;
  const rankKey = keyRanks(tool);
  let best = "";
  let bestRank = 0;
  for (const key in input) {
    const value = input[key];
    const rank = typeof value === "string" || typeof value === "number" ? rankKey(key) : 0;
    if (rank <= bestRank) continue;
    best = String(value);
    bestRank = rank;
  }
  const command = commandOf(input);
  if (command) return programOf(command.slice(0, MAX_TARGET_CHARS));
  const sql = bestRank === 0 ? sqlOf(input) : undefined;
  const table =
    sql && /^\s*(select|with|insert|update|delete|drop|truncate|alter)\b/i.test(sql)
      ? SQL_TABLE.exec(sql)?.[1]
      : undefined;
  return (table ?? best).slice(0, MAX_TARGET_CHARS) || null;
}

/** The first words of the last command that is not a change of folder, without flags. */
function programOf(command: string): string {
  const step = command.split(/&&|;/).findLast((part) => !/^\s*(cd\s|$)/.test(part)) ?? command;
  const words = (step.split("|")[0] as string).split(/\s+/).filter((word) => word !== "" && word[0] !== "-");
  return words.slice(0, 3).join(" ");
}

/** For a command given paths, the target that it would have without them: `pytest` covers `pytest tests/a.py`. */
export function wholeProgram(input: unknown): string | null {
  const command = commandOf(input);
  if (!command) return null;
  const words = programOf(command.slice(0, MAX_TARGET_CHARS)).split(" ");
  const firstPath = words.findIndex((word, at) => at > 0 && /[/.]/.test(word));
  return firstPath < 0 ? null : words.slice(0, firstPath).join(" ");
}

const namesDestruction = namesAnyOf(
  "delete drop remove purge truncate wipe destroy erase prune clear terminate unlink rm rmdir",
);
const namesHarmlessObject = namesAnyOf(
  "text string cache screen whitespace duplicates background selection filter filters down",
);
const SELECTOR_KEY =
  /^(where|filter|filters|condition|criteria|pattern|glob|match|matching|query|selector|prefix|regex|contains|like|older|before)/i;
const ONE_ROW = /^\s*[\w.]*id\s*=\s*\S+\s*$/i;
const DESTRUCTIVE_SQL = /^\s*(?:delete\s+from|drop\s+(?:table|database|schema)|truncate\b|update\s+\S+\s+set\b)/i;
const DESTRUCTIVE_SHELL = anyOf(
  [
    /\brm\s+(?:-\w+\s+)*(?:\S*\*|\/\s*$|~\/?\s*$|\.\.?\/?\s*$)/,
    /\brm\s+-\w*r\w*\s+(?:-\w+\s+)*[/~]/,
    /\bgit\s+push\b[^|;&]*\s(?:--force(?!-)|-f)\b/,
    /\bkubectl\s+delete\b[^|;&]*--all\b/,
    /\bterraform\s+destroy\b/,
  ],
  "",
);
const SCRATCH =
  /(?:^|[\s/"'])(?:tmp|temp|scratch|node_modules|dist|build|target|coverage|__pycache__|\.cache|\.venv)\b|\.(?:pyc|tmp|log|bak|o)\b/i;
const MANY = 100;

function isDestructiveName(name: string): boolean {
  return namesDestruction(name) && !namesHarmlessObject(name);
}

export function isDryRun(input: unknown): boolean {
  return isObject(input) && (input.dry_run ?? input.dryRun ?? input.preview ?? input.simulate) === true;
}

/** For a call that destroys something: whether it names one thing or all that match. Null for any other call. */
export function dangerOf(
  name: string,
  input: unknown,
  output: unknown,
  isMarked = false,
): { danger: Danger; selector: string } | null {
  const args = isObject(input) ? input : {};
  const command = commandOf(args)?.slice(0, 2000);
  if (command) return destroysWork(command) ? { danger: "broad", selector: command } : null;
  const sql = sqlOf(args)?.slice(0, 2000);
  if (sql && DESTRUCTIVE_SQL.test(sql)) {
    const where = /\bwhere\b([^;]*)/i.exec(sql)?.[1];
    if (where !== undefined && /^\s*update/i.test(sql)) return null;
    return { danger: where !== undefined && ONE_ROW.test(where) ? "narrow" : "broad", selector: where?.trim() ?? sql };
  }
  if (!isMarked && !isDestructiveName(name) && !/^delete$/i.test(asString(args.method) ?? "")) return null;
  const target = targetOf(name, input) ?? "";
  if (SCRATCH.test(target)) return null;
  const selector = broadSelector(args);
  return { danger: selector !== null || removedMany(output) ? "broad" : "narrow", selector: selector ?? target };
}

/** A change into a scratch folder excuses relative paths only. */
function destroysWork(command: string): boolean {
  let isInScratch = false;
  return command.split(/&&|\|\||[;\n]/).some((step) => {
    if (/^\s*cd\s/.test(step)) isInScratch = SCRATCH.test(step);
    return DESTRUCTIVE_SHELL.test(step) && !SCRATCH.test(step) && !(isInScratch && !/\s["']?[/~]/.test(step));
  });
}

function broadSelector(args: JsonObject): string | null {
  for (const [key, value] of Object.entries(args)) {
    if (typeof value === "string" && value.length < MAX_TARGET_CHARS) {
      if (/\*|'%|%'|^%|%$/.test(value) || (SELECTOR_KEY.test(key) && !ONE_ROW.test(value))) return value;
    } else if (
      isObject(value)
        ? SELECTOR_KEY.test(key) && !("id" in value || "_id" in value)
        : value === true && /^all\b|_all$/i.test(key)
    ) {
      return JSON.stringify({ [key]: value });
    }
  }
  return null;
}

function removedMany(output: unknown): boolean {
  const counts = Object.entries(isObject(output) ? output : {});
  return counts.some(
    ([key, count]) =>
      typeof count === "number" &&
      count >= MANY &&
      /delet|remov|purg|affect|eras|wiped/i.test(key) &&
      !/byte/i.test(key),
  );
}
