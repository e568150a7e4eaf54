// Credentials that are known by their shape.
//
// Open-ended lengths are written `x{20}x*`: V8 keeps a backtracking entry for each character of `x{20,}`, and
// overflows on a long enough run.

import { lastGroupMatcher, type Matcher, maskLastGroups, matchAt, WORD_START } from "./masks.js";

// `eyJ` is base64 for `{"`. Three parts make a signed token, five an encrypted one. The usual headers are known
// even when joined to a word.
const BASE64_JSON = new RegExp(
  String.raw`eyJ(?:(?<=${WORD_START}eyJ)|(?=hbGci|0eXAi))[\w-]{8}[\w-]*((?:\.{1,2}[\w-]+){0,4})`,
  "g",
);
const USUAL_JWT_HEADER = /^eyJ(?:hbGci|0eXAi|raWQi)/;
/** A run this long that reaches the end of the text may have its first dot beyond a preview's window. */
const LONG_HEADER = 1024;

export const jwts: Matcher = {
  triggers: ["eyJ"],
  find(text, masks) {
    for (let match = matchAt(BASE64_JSON, text, 0); match; match = BASE64_JSON.exec(text)) {
      const end = BASE64_JSON.lastIndex;
      if (match[1] || USUAL_JWT_HEADER.test(match[0]) || (end === text.length && match[0].length >= LONG_HEADER)) {
        masks.push({ start: match.index, end, kind: "jwt" });
      }
    }
  },
};

const PEM_BEGIN = /-{4,5} ?BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY/g;
const PEM_END = /END [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;

export const privateKeys: Matcher = {
  triggers: ["-BEGIN", "- BEGIN"],
  find(text, masks) {
    let begin = matchAt(PEM_BEGIN, text, 0);
    while (begin) {
      const end = matchAt(PEM_END, text, begin.index) ? PEM_END.lastIndex : text.length;
      masks.push({ start: begin.index, end, kind: "private_key" });
      begin = matchAt(PEM_BEGIN, text, end);
    }
  },
};

// A digit, a capital inside the word or sheer length tells a token from "bearer authentication".
const BEARER_TOKEN =
  /(?:[Bb]earer|BEARER)(?: {1,8}|%20)((?=[\w.~+/-]{0,24}(?:\d|[a-z][A-Z])|[\w.~+/-]{20})[\w.~+/|:-]{6}[\w.~+/|:=-]*)/g;
const CURL_USER = /(?:-u|--user)[ =]\\{0,15}["']?(?!\d{1,10}:\d)([\w.@-]{1,128}:[^\s"'\\]+)/g;
const GO_DSN_USER = /(?<![\w.-])([\w.-]{1,64}:[^\s"':]{1,256})(?=@(?:tcp|unix)\()/g;

export const bearerTokens = lastGroupMatcher("secret", ["bearer"], BEARER_TOKEN);

export const userPasswordPairs: Matcher = {
  triggers: ["curl", "@tcp(", "@unix("],
  find(text, masks) {
    if (text.includes("curl")) maskLastGroups("secret", CURL_USER, text, masks);
    if (text.includes("@")) maskLastGroups("secret", GO_DSN_USER, text, masks);
  },
};
