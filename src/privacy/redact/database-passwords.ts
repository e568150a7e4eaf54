// Passwords in SQL and in PostgreSQL's password file. `PASSWORD 'x'` itself is a name, a space and a value.

import { secretWord } from "./keyed-values.js";
import { LINE_START, lastGroupMatcher, type Matcher, matchAt } from "./masks.js";

const QUOTE = String.raw`\\{0,15}["']`;
const SPACE = String.raw`(?:\s|\\{1,16}[nt]){1,32}`;

const BEFORE_PASSWORD: readonly string[] = [
  String.raw`identified${SPACE}(?:(?:with|via) \S{1,40}${SPACE})?(?:by|as|using)${SPACE}(?:password |values )?(?=${QUOTE})`,
  // Oracle needs no quotes, but "a row identified by its key" is prose.
  String.raw`identified(?<=(?:user|role) \S{1,64} identified) by (?!random |password )(?=\w{1,64}(?:;| default | account |$))`,
  String.raw`set password for [^\s=]{1,128} ?= ?(?=${QUOTE})`,
  String.raw`password\((?<!\wpassword\()(?=${QUOTE})`,
  String.raw`crypt\((?<!\wcrypt\()(?=')`,
];
const SQL_PASSWORD = new RegExp(BEFORE_PASSWORD.join("|"), "gi");

export const sqlPasswords: Matcher = {
  triggers: ["identified", "password for", "password(", "crypt('"],
  find(text, masks) {
    let index = 0;
    while (matchAt(SQL_PASSWORD, text, index)) {
      index = SQL_PASSWORD.lastIndex;
      const mask = secretWord(text, index);
      if (!mask || mask.end <= mask.start) continue;
      masks.push(mask);
      index = mask.end;
    }
  },
};

// `host:port:database:user:password`. Any other port could be a line number from grep.
const PORT = String.raw`:(?:\*|\d?[56]43\d|6543):`;
const FIELD = String.raw`[\w.*-]{1,128}`;

export const pgpassLines = lastGroupMatcher(
  "secret",
  [":*:", ":0000:", ":00000:"],
  new RegExp(
    String.raw`${PORT}(?<=(?:${LINE_START}|\s)${FIELD}${PORT})${FIELD}:${FIELD}:((?:[^\s"'\\]|\\{1,16}:){1,256})`,
    "g",
  ),
);
