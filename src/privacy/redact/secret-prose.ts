// Secrets that a sentence gives away: "the password has been changed to 'x'", "your security code is 123456".

import { anyWord } from "../../model/patterns.js";
import { lastGroupMatcher } from "./masks.js";

const QUOTE = String.raw`\\{0,15}["'\x60]`;
/** With a digit, so that "set the password field to 'required'" stays. */
const VALUE = String.raw`(?=[^\s"'\x60\\]{0,64}\d)[^\s"'\x60\\]{4,128}`;

export const statedPasswords = lastGroupMatcher(
  "secret",
  ["password "],
  new RegExp(String.raw`[Pp]assword(?: [\w@.-]{1,40}){0,5} (?:to|is|as|was):? ${QUOTE}(${VALUE})(?=${QUOTE})`, "g"),
);

const CODES = "security verification authentication one-time login 2FA";

export const oneTimeCodes = lastGroupMatcher(
  "secret",
  CODES.split(" ").map((kind) => `${kind.slice(-3)} code`),
  new RegExp(String.raw`${anyWord(CODES)} code(?: is)?:? (?:\*\*)?(\d{4,8})(?!\d)`, "gi"),
);
