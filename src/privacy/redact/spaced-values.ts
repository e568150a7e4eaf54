// Decides whether what follows a sensitive name and a mere space is its value:
//
//   ENV API_TOKEN x    npm config set _authToken x    requirepass x    login ann password x    PASSWORD 'x'
//
// and not the next word of "the password is required".

import { anyWord } from "../../model/patterns.js";
import { LINE_START, matchAt } from "./masks.js";

const QUOTE = String.raw`\\{0,15}["']`;
/** Words are parted by spaces in a shell line, and by `", "` in a list of arguments. */
const GAP = String.raw`(?:[ \t]{1,32}|${QUOTE}, ?${QUOTE})`;
const FLAGS = `(?:${GAP}(?:--?|/)[A-Za-z-]{1,16}){0,3}`;

/** Commands that take a name and then its value. */
const SETTERS: readonly string[] = [
  anyWord("ENV ARG setx SETX setenv SetEnv fastcgi_param proxy_set_header add_header"),
  `${anyWord("config configure conf CONFIG env secrets? variables? vars user-secrets")}(?:${GAP}|:)(?:set|SET|add|put)`,
  `${anyWord("git composer poetry")}${GAP}config`,
  "set(?= -[A-Za-z]{1,4} )",
];
/** The middle part is for `npm config set //registry.npmjs.org/:_authToken`. */
const AFTER_SETTER = new RegExp(
  String.raw`(?<=(?:^|\W|\\[nt])(?:${SETTERS.join("|")})${FLAGS}${GAP}(?:${QUOTE})?(?:[\w/.:@-]{0,128}[:/])?)`,
  "y",
);
const SETTER_CALLS = "setenv putenv define setProperty setdefault SetEnvironmentVariable setItem setHeader set put";
const IN_SETTER_CALL = new RegExp(String.raw`(?<=(?:\b|\\[nt])${anyWord(SETTER_CALLS)}\( ?${QUOTE})`, "iy");
const IN_NETRC =
  /(?<=(?:\b|\\n)(?:machine \S{1,64}|default)(?:\s|\\[nt]){1,16}(?:login \S{1,64}(?:\s|\\[nt]){1,16})?)(?<!default )/y;
const AT_LINE_START = new RegExp(`(?<=${LINE_START})`, "y");
const AFTER_PLAIN_SET = new RegExp(`(?<=${LINE_START}set )`, "y");
const AFTER_REDIS = /(?<=(?:redis-cli[^\n]{0,64}|:\d{4}>) )/y;

const SPACE = /(?:[ \t]|\\{1,16}t){1,64}(?:(?:--body|-b) )?(?![-\s|&;<>=:#)]|\\{1,16}[nr]|$)/y;
const NEXT_ARGUMENT = new RegExp(`${QUOTE}(?:, ?(?=${QUOTE}[^-])| (?=${QUOTE}|\\w))`, "y");
/** A row of psql's expanded output, but not a heading, which has a rule under it. */
const BAR = / {1,64}\| (?=[^|\r\n\\]{1,256}(?:$|"|(?:\r?\n|\\{1,16}n)(?!-{2})))/y;
const LAST_WORD = /[^\s"'\\]{1,256}[ \t]{0,8}(?:$|[\r\n"'#]|\\{1,16}[nr"])/y;
const LAST_CELL = /[^\s"'\\,]{1,256}(?:$|[\r\n"]|\\{1,16}[nr"])/y;
const QUOTED_WORD = new RegExp(String.raw`[EN]?${QUOTE}(?![\s,)}\].:;+]|$)`, "y");
/** Letters with a digit or a symbol. Not a word, a version, a path or a call. */
const UNLIKE_A_WORD =
  /(?![vV]\d|(?:sha|md|argon|base|utf|oauth)-?\d)(?=[\w-]{0,64}[A-Za-z])(?=[A-Za-z_-]{0,64}(?:\d|[!@#$%^&*+]\w))\w[\w!@#$%^&*+=~-]{5,256}(?![\w(/]|\.\w)/y;

/** Only a config file has these words. */
const DIRECTIVE = /^(?:requirepass|masterauth|rootpw|bindpw|auth[_-]pass)$/i;
const PASSWORD = /pass(?:word|wd|phrase)$/i;
const UPPER_CASE_NAME = /^[A-Z\d]+(?:_[A-Z\d]+)+$/;

/** Where the value starts, if the name from `start` to `end` has one. */
export function spacedValueStart(text: string, start: number, end: number): number | undefined {
  const name = text.slice(start, end);
  // A flag has its own rule, and `pass` is a verb or a test's result.
  if (name.startsWith("-") || /^pass$/i.test(name)) return undefined;
  const isAt = (pattern: RegExp, index = start): boolean => matchAt(pattern, text, index) !== null;
  if (isAt(NEXT_ARGUMENT, end)) return isAt(AFTER_SETTER) || isAt(IN_SETTER_CALL) ? NEXT_ARGUMENT.lastIndex : undefined;
  if (isAt(BAR, end)) return isAt(AT_LINE_START) ? BAR.lastIndex : undefined;
  // A row of a CSV file of settings.
  if (text[end] === ",")
    return isAt(AT_LINE_START) && isAt(UNLIKE_A_WORD, end + 1) && isAt(LAST_CELL, end + 1) ? end + 1 : undefined;
  if (!isAt(SPACE, end)) return undefined;
  const value = SPACE.lastIndex;
  if (isAt(AFTER_SETTER) || (name === "password" && isAt(IN_NETRC))) return value;
  if (/^auth$/i.test(name) && isAt(AFTER_REDIS)) return value;
  const isSetting = DIRECTIVE.test(name) || (UPPER_CASE_NAME.test(name) && isAt(AFTER_PLAIN_SET));
  if (isSetting && isAt(LAST_WORD, value)) return value;
  const isNamedClearly = PASSWORD.test(name) || DIRECTIVE.test(name) || UPPER_CASE_NAME.test(name);
  if (isAt(QUOTED_WORD, value)) return isNamedClearly || name === "SECRET" || isAt(AT_LINE_START) ? value : undefined;
  if (!isAt(UNLIKE_A_WORD, value)) return undefined;
  return isNamedClearly || (isAt(AT_LINE_START) && isAt(LAST_WORD, value)) ? value : undefined;
}
