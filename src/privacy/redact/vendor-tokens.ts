// API keys that are known by how they begin.
//
// Open-ended lengths are written `x{20}x*`: V8 keeps a backtracking entry for each character of `x{20,}`, and
// overflows on a long enough run.

import { lastGroupMatcher, type Matcher, nextMatch, WORD_START } from "./masks.js";

const atLeast = (count: number, characters: string): string => `[${characters}]{${count}}[${characters}]*`;
const letters = (count: number): string => atLeast(count, "A-Za-z0-9");
const hex = (count: number): string => atLeast(count, "a-fA-F0-9");
const urlSafe = (count: number): string => atLeast(count, "\\w-");
const dotted = (count: number): string => atLeast(count, "\\w.-");
const base64 = (count: number): string => atLeast(count, "\\w+/=");
/** A digit or a capital tells a key from a long name with the same start. */
const RANDOM = "(?=[a-z_.-]{0,40}[A-Z0-9])";

/** Each vendor's prefixes, and what follows them. */
const FORMATS: readonly (readonly [prefixes: string, rest: string])[] = [
  ["sk-proj- sk-svcacct- sk-admin- sk-ant- sk-lf- pk-lf-", urlSafe(8)], // OpenAI, Anthropic, Langfuse
  ["sk-", `(?=[a-z_-]{0,40}[A-Z0-9]|[a-z]{20})${urlSafe(16)}`], // older OpenAI keys and their imitators, but not a slug
  ["AIza 1//0", urlSafe(30)], // Google
  ["GOCSPX-", urlSafe(20)],
  ["ya29.", dotted(20)],
  ["AKIA ASIA ABIA ACCA", atLeast(16, "A-Z0-9")], // AWS
  ["ABSK bedrock-api-key-", base64(40)],
  ["ghp_ gho_ ghu_ ghs_ ghr_", String.raw`[A-Za-z0-9]{20}\w*`], // GitHub
  ["github_pat_ lsv2_pt_ lsv2_sk_", atLeast(20, "\\w")], // GitHub, LangSmith
  ["glpat- gldt- glrt- glptt- glcbt- gloas- glagent-", dotted(20)], // GitLab
  ["xoxe.xox xox", `[a-z]-${urlSafe(10)}`], // Slack
  ["xapp-", urlSafe(10)],
  ["hooks.slack.com/", `[a-z]{1,12}/${atLeast(20, "\\w/")}`],
  ["sk_ rk_ pk_", "(?:live|test|prod)_[A-Za-z0-9]{10}[A-Za-z0-9+/=]*"], // Stripe
  ["whsec_", "[A-Za-z0-9]{10}[A-Za-z0-9+/=]*"],
  ["hf_ api_org_ gsk_ npm_", letters(30)], // Hugging Face, Groq, npm
  ["pplx- xai- r8_ lin_api_ ntn_ pnu_", letters(32)], // Perplexity, xAI, Replicate, Linear, Notion, Prefect
  ["tvly- nvapi- pcsk_ sb_secret_", RANDOM + urlSafe(24)], // Tavily, NVIDIA, Pinecone, Supabase
  ["dapi", `${hex(32)}(?:-\\d)?`], // Databricks
  ["dop_v1_ doo_v1_ dor_v1_ pul- rubygems_ sntryu_ sbp_", hex(40)], // DigitalOcean, Pulumi, RubyGems, Sentry, Supabase
  ["shpat_ shpca_ shppa_ shpss_", hex(32)], // Shopify
  ["pypi-AgE", urlSafe(40)],
  ["dckr_pat_ sq0atp- sq0csp-", urlSafe(22)], // Docker Hub, Square
  ["SG.", String.raw`[\w-]{16,32}\.${urlSafe(32)}`], // SendGrid
  ["xkeysib- PMAK- HRKU- fo1_ sha256~", RANDOM + urlSafe(36)], // Brevo, Postman, Heroku, Fly.io, OpenShift
  ["hvs. hvb. dp.pt. dp.st. dt0c01.", RANDOM + dotted(40)], // Vault, Doppler, Dynatrace
  ["pscale_tkn_ pscale_pw_ pscale_oauth_", dotted(32)], // PlanetScale
  ["glc_ glsa_ sntrys_ fm2_ ops_eyJ", RANDOM + base64(32)], // Grafana, Sentry, Fly.io, 1Password
  ["ATATT3", atLeast(40, "\\w=-")], // Atlassian
  ["AKCp", letters(60)], // Artifactory
  ["LTAI NRAK-", letters(20)], // Alibaba Cloud, New Relic
  ["AGE-SECRET-KEY-1", letters(50)],
];

const literal = (text: string): string => text.replaceAll(".", "\\.");
const anyPrefix = (prefixes: string): string => `(?:${literal(prefixes).replaceAll(" ", "|")})`;
const PREFIXES = FORMATS.flatMap(([prefixes]) => prefixes.split(" "));

/** These end no word, so they are known even when joined to one, as in `keyghp_…`. Not `sk-`, which ends `task-`. */
const UNMISTAKABLE = anyPrefix(
  "sk-proj- sk-svcacct- sk-ant- sk-lf- AIzaSy GOCSPX- AKIA ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- " +
    "sk_live_ whsec_ lsv2_ hf_ gsk_ npm_ pplx- shpat_ dckr_pat_ pypi-AgE",
);
/** `AKIA` also turns up in base64, where the run goes on. */
const JOINED = String.raw`(?=${UNMISTAKABLE}${RANDOM}[\w-]{16})(?!AKIA\w{16}[\w+/])`;

const PREFIX = new RegExp(anyPrefix(PREFIXES.join(" ")), "g");
const TOKEN = new RegExp(
  `(?:${WORD_START}|${JOINED})(?:${FORMATS.map(([prefixes, rest]) => anyPrefix(prefixes) + rest).join("|")})`,
  "y",
);

export const vendorTokens: Matcher = {
  triggers: PREFIXES,
  find(text, masks) {
    for (
      let match = nextMatch(PREFIX, TOKEN, text, 0);
      match;
      match = nextMatch(PREFIX, TOKEN, text, TOKEN.lastIndex)
    ) {
      masks.push({ start: match.index, end: TOKEN.lastIndex, kind: "api_key" });
    }
  },
};

/** Whoever has the rest of such a URL can post to it. */
const WEBHOOKS = `discord.com/api/webhooks/ discordapp.com/api/webhooks/ webhook.office.com/ outlook.office.com/webhook/
  hooks.zapier.com/hooks/ maker.ifttt.com/ api.telegram.org/bot api.telegram.org/file/bot /open-apis/bot/v2/hook/
  api.netlify.com/build_hooks/ api.vercel.com/v1/integrations/deploy/ hc-ping.com/`.split(/\s+/);

export const webhookPaths = lastGroupMatcher(
  "secret",
  WEBHOOKS.map((start) => start.slice(0, 12)),
  new RegExp(String.raw`${anyPrefix(WEBHOOKS.join(" "))}(\d{5,16}:${urlSafe(30)}|${atLeast(16, "\\w@/-")})`, "g"),
);
