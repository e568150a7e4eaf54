// Passwords on a command line, behind a flag that means one only for that program: `mysql -px`, `redis-cli -a x`.

import { secretWord } from "./keyed-values.js";
import { lastGroupMatcher, type Matcher, matchAt, WORD_START } from "./masks.js";

// Words are parted by spaces in a shell line, and by `", "` in a list of arguments.
const QUOTE = String.raw`\\{0,15}["']`;
const BEFORE = String.raw`(?:\s|,\s?${QUOTE})`;
const AFTER = `(?: {1,8}(?![-\\s])|${QUOTE}, ?(?=${QUOTE}[^-]))`;
// `docker run --name mysql -p3306:3306` and `find /var/lib/mysql -print` hold no password.
const NO_PASSWORD = String.raw`(?!(?:${QUOTE})?[\d.]{1,15}:\d|(?:rint0?|erm|ath|rune|assword(?:-stdin)?)(?![\w-]))`;

const glued = (flag: string): RegExp => new RegExp(`${BEFORE}-${flag}${NO_PASSWORD}`);
const spaced = (flag: string): RegExp => new RegExp(`${BEFORE}-${flag}(?:${AFTER}|=)${NO_PASSWORD}`);
const either = (flag: string): RegExp => new RegExp(`${BEFORE}-${flag}(?:${AFTER}|(?![\\s]))${NO_PASSWORD}`);

/** Each program, with what comes just before its password. */
const PROGRAMS: readonly (readonly [names: string, flag: RegExp])[] = [
  ["mysql[a-z]{0,8}|mariadb(?:-[a-z]{1,8})?|7z[az]?|unrar", glued("p")],
  ["mongo(?:sh|dump|restore|export|import)?|login|cqlsh", spaced("p")],
  // Only its first flag: a later `-p` is the port of the command that it runs.
  ["sshpass", new RegExp(`^(?:${QUOTE})?${either("p").source}`)],
  ["redis-cli", spaced("a")],
  ["sqlcmd|(?:un)?zip|mosquitto_[ps]ub", either("P")],
  ["ldap[a-z]{3,8}", either("w")],
  ["openssl", /[\s"']pass:/],
  ["keytool", spaced("(?:src|dest)?(?:store|key)pass")],
  ["htpasswd", /^ -[A-Za-z]{0,4}b[A-Za-z]{0,4}(?: [^\s-]\S{0,128}){1,2} (?=[^\s|&>])/],
  ["rabbitmqctl", /^ (?:add_user|change_password) \S{1,64} /],
  ["ConvertTo-SecureString", /^ (?:-String )?(?=\\{0,15}["'])/],
  ["secretsmanager", / --secret-string[ =]/],
  ["smbclient", new RegExp(`${either("U").source}[^\\s%]{1,64}%`)],
];
const PROGRAM = new RegExp(
  `(?:${PROGRAMS.map(([names]) => `(${names})`).join("|")})(?=(?:\\.exe)?(?: |${QUOTE},))`,
  "g",
);
const AT_WORD_START = new RegExp(WORD_START, "y");
const COMMAND_END = /(?<!\\)(?:\n|\\n)|&&| \|/;
/** Keeps the time linear. */
const LONGEST_COMMAND = 400;

export const commandPasswords: Matcher = {
  triggers: "mysql mariadb 7z unrar mongo login cqlsh sshpass redis- sqlcmd zip mosqu ldap openssl keytool smbcl"
    .split(" ")
    .concat("htpasswd", "rabbitmqctl", "-SecureStr", "secret-string"),
  find(text, masks) {
    if (!text.includes("-") && !text.includes("rabbitmqctl")) return;
    let index = 0;
    for (let program = matchAt(PROGRAM, text, 0); program; program = matchAt(PROGRAM, text, index)) {
      index = PROGRAM.lastIndex;
      if (!matchAt(AT_WORD_START, text, program.index)) continue;
      const rest = text.slice(index, index + LONGEST_COMMAND);
      const flag = PROGRAMS[program.indexOf(program[0], 1) - 1]?.[1].exec(rest);
      if (!flag || COMMAND_END.test(rest.slice(0, flag.index + 1))) continue;
      const mask = secretWord(text, index + flag.index + flag[0].length);
      if (!mask || mask.end <= mask.start) continue;
      masks.push(mask);
      index = mask.end;
    }
  },
};

const READS_PASSWORD = String.raw`(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,128}--(?:password-stdin|with-token|stdin))`;

/** As in `echo x | docker login --password-stdin`. A variable such as `$TOKEN` is left. */
export const pipedPasswords = lastGroupMatcher(
  "secret",
  ["sudo -S", "chpasswd", "-stdin", "-with-token"],
  new RegExp(
    String.raw`(?:echo(?: -n)?|printf) (?:${QUOTE})?([^\s"'\\$|][^\s"'\\|]{0,256})(?=(?:${QUOTE})? ?\| ?${READS_PASSWORD})`,
    "g",
  ),
);
