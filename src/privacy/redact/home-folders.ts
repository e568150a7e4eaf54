// `/home/ann/app/main.py` becomes `/home/[USER]/app/main.py`.

import { anyWord } from "../../model/patterns.js";
import { CAPITALS, LETTERS } from "./letters.js";
import { type Mask, type Matcher, matchAt, skip } from "./masks.js";

const HOME = /(?:home|Users|users|USERS)(\/|\\{1,16}|-|%2F|%5C)/g;

/** What may stand before `/home` or `/Users`. After anything else it is a route or a project's folder. */
const ROOTS: readonly string[] = [
  String.raw`^|[^\w./~@%)}\]-]|\\[nrt]|\[[\d;]{0,8}m|(?:^|\s|\\n)(?:-[A-Za-z]?|[ab])`, // the start of a path, -I/home, a/home
  String.raw`:/{2,3}|file://localhost|://file|/@fs|\.\./\.\.`, // file:///home
  String.raw`(?:^|[^\w.])(?:/mnt|/cygdrive|/host_mnt)?/[a-z]|/[A-Za-z]%3A`, // /mnt/c/Users
  String.raw`(?:^|[^\w.])/${anyWord("var usr export mnt data nfs host host_mnt System/Volumes/Data Volumes/[\\w\\x20]{1,32}")}`,
  String.raw`(?:ssh|sftp|scp)://[\w.@:-]{1,64}`,
];
const AFTER_ROOT = new RegExp(`(?<=(?:${ROOTS.join("|")})/)`, "y");
const AFTER_DRIVE = /(?<=(?:[A-Za-z]:|\/mnt\/[a-z])(?:\/|\\{1,16}))/y;
const AFTER_BACKSLASH_ROOT = /(?<=(?:^|[\s"'=]|wsl[\w$.]{1,12}\\{1,16}[\w.-]{1,32}|[A-Za-z]\$)\\{1,16})/y;
const AFTER_ENCODED_ROOT = /(?<=(?:^|[\s"'=/]|%2F|%3A)%(?:2F|5C))/y;
/** Claude Code names a project's folder by its path: `-Users-ann-app`, `C--Users-ann-app`. */
const AFTER_DASHED_ROOT = /(?<=(?:^|[\s"'`/\\=:]|\\n|\/-|(?:\b|\\n)[A-Za-z]-|-mnt-[a-z])-)/y;
const AFTER_ROUTE_WORD = new RegExp(
  String.raw`(?<=(?:\b${anyWord("GET POST PUT PATCH DELETE HEAD")} |\b${anyWord("href to action route")}\\?["']?[=:(] ?\\?["'])/)`,
  "y",
);

const NAME = new RegExp(String.raw`[${LETTERS}\w](?:[${LETTERS}\w~-]|[.@](?=[${LETTERS}\d])){0,63}`, "y");
/** A name may hold spaces, and then only the next separator shows where it ends. */
const SPACED_NAME = new RegExp(
  String.raw`[${LETTERS}\w.-]{1,32}(?:[ '][${CAPITALS}][${LETTERS}\d.-]{0,32}){1,3}(?=/|\\(?![n"]))`,
  "y",
);
const DASHED_NAME = /[A-Za-z\d_]{1,64}/y;
const NOBODY = new RegExp(
  String.raw`^(?:${anyWord("Shared Public Default Guest All\\sUsers Default\\sUser linuxbrew \\d+")}$|.*\.${anyWord(`
    html? php aspx? jsp [cm]?[jt]sx? vue css json xml md txt py ini png jpe?g svg`)}$)`,
);

export const homeFolders: Matcher = {
  triggers: ["home", "users"].flatMap((home) => [`/${home}/`, `\\${home}\\`, `-${home}-`, `${home}%2F`, `${home}%5C`]),
  find(text, masks) {
    for (let home = matchAt(HOME, text, 0); home; home = HOME.exec(text)) {
      const mask = userName(text, home.index, HOME.lastIndex, home[1] ?? "");
      if (mask && mask.end > mask.start && !NOBODY.test(text.slice(mask.start, mask.end))) masks.push(mask);
    }
  },
};

function userName(text: string, home: number, start: number, separator: string): Mask | undefined {
  const isAt = (pattern: RegExp): boolean => matchAt(pattern, text, home) !== null;
  const until = (end: number): Mask => ({ start, end, kind: "user" });
  // In JSON, `C:\\Users\nnext` ends in a line break, which has fewer backslashes than a separator.
  if (!text.endsWith(separator, home) || (separator[0] === "\\" && text[home - separator.length - 1] === "\\")) {
    return undefined;
  }
  if (isAt(AFTER_DRIVE)) return until(nameEnd(text, start));
  // Off Windows, `/users/` in lower case is a route.
  if (text[home] === "u") return undefined;
  if (separator === "-") return isAt(AFTER_DASHED_ROOT) ? until(skip(DASHED_NAME, text, start)) : undefined;
  const root = separator === "/" ? AFTER_ROOT : separator[0] === "%" ? AFTER_ENCODED_ROOT : AFTER_BACKSLASH_ROOT;
  return isAt(root) && !isAt(AFTER_ROUTE_WORD) ? until(nameEnd(text, start)) : undefined;
}

function nameEnd(text: string, start: number): number {
  const end = skip(NAME, text, start);
  return text[end] === " " || text[end] === "'" ? Math.max(end, skip(SPACED_NAME, text, start)) : end;
}
