// Credentials that are known by their shape.
//
// Open-ended lengths are written `x{20}x*`: V8 keeps a backtracking entry for each character of `x{20,}`, and
// overflows on a long enough run.

import { type Mask, type Matcher, matchAt, nextMatch, WORD_START } from "./masks.js";

const VENDOR_FORMATS: readonly RegExp[] = [
  /(?:sk-(?:proj|svcacct|admin|ant|lf)|pk-lf)-[\w-]{8}[\w-]*/, // OpenAI, Anthropic, Langfuse
  /sk-(?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{16}[\w-]*/, // older OpenAI keys and their imitators, but not a slug
  /(?:AIza[\w-]{30}|GOCSPX-[\w-]{20}|1\/\/0[\w-]{30})[\w-]*|ya29\.[\w.-]{20}[\w.-]*/, // Google
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}[A-Z0-9]*|(?:ABSK|bedrock-api-key-)[\w+/]{40}[\w+/=]*/, // AWS
  /(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20})\w*/, // GitHub
  /glpat-[\w-]{20}[\w.-]*/, // GitLab
  /(?:xoxe\.)?(?:xox[a-z]|xapp)-[\w-]{10}[\w-]*|hooks\.slack\.com\/[a-z]{1,12}\/[\w/]{20}[\w/]*/, // Slack
  /(?:[srp]k_(?:live|test|prod)_|whsec_)[A-Za-z0-9]{10}[A-Za-z0-9+/=]*/, // Stripe
  /(?:hf_|api_org_)[A-Za-z0-9]{30}[A-Za-z0-9]*/, // Hugging Face
  /lsv2_(?:pt|sk)_\w{20}\w*|(?:gsk|npm)_[A-Za-z0-9]{30}[A-Za-z0-9]*/, // LangSmith, Groq, npm
];
const VENDOR_TOKEN = new RegExp(`${WORD_START}(?:${VENDOR_FORMATS.map((format) => format.source).join("|")})`, "y");

/** How each format begins. */
const VENDOR_PREFIXES = `sk- pk-lf AIza GOCSPX 1//0 ya29. AKIA ASIA ABIA ACCA ABSK bedrock-api ghp_ gho_ ghu_ ghs_ ghr_
  github_pat glpat xox xapp- hooks.slack sk_ rk_ pk_ whsec hf_ api_org lsv2 gsk_ npm_`.split(/\s+/);
const VENDOR_PREFIX = new RegExp(VENDOR_PREFIXES.join("|").replaceAll(".", "\\."), "g");

export const vendorTokens: Matcher = {
  triggers: VENDOR_PREFIXES,
  find(text, masks) {
    let match = nextMatch(VENDOR_PREFIX, VENDOR_TOKEN, text, 0);
    while (match) {
      masks.push({ start: match.index, end: VENDOR_TOKEN.lastIndex, kind: "api_key" });
      match = nextMatch(VENDOR_PREFIX, VENDOR_TOKEN, text, VENDOR_TOKEN.lastIndex);
    }
  },
};

// `eyJ` is base64 for `{"`. Three parts make a signed token, five an encrypted one.
const BASE64_JSON = new RegExp(String.raw`eyJ(?<=${WORD_START}eyJ)[\w-]{8}[\w-]*((?:\.{1,2}[\w-]+){0,4})`, "g");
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

export const bearerTokens: Matcher = {
  triggers: ["bearer"],
  find(text, masks) {
    maskSecrets(BEARER_TOKEN, text, masks);
  },
};

export const userPasswordPairs: Matcher = {
  triggers: ["curl", "@tcp(", "@unix("],
  find(text, masks) {
    if (text.includes("curl")) maskSecrets(CURL_USER, text, masks);
    if (text.includes("@")) maskSecrets(GO_DSN_USER, text, masks);
  },
};

/** Masks the first group of each match. The group must end the match. */
function maskSecrets(pattern: RegExp, text: string, masks: Mask[]): void {
  for (let match = matchAt(pattern, text, 0); match; match = pattern.exec(text)) {
    const end = pattern.lastIndex;
    masks.push({ start: end - (match[1] ?? "").length, end, kind: "secret" });
  }
}
