import type { Stance } from "../../model/facts.js";
import { anyOf, anyPhrase } from "../../model/patterns.js";

/** A verdict stands at the start or the end of a reply. */
const HEAD_CHARS = 1200;
const TAIL_CHARS = 400;

const IS_ENGLISH =
  /\b(?:the|is|are|was|were|has|have|been|and|of|it|you|your|now|all|with|for|done|fixed|this|that|not|successfully|I['’]\w+|I \w+ed)\b/i;

/** Talk of errors that are absent or cured admits nothing. */
const CURED = anyOf(
  [
    /\b(?:no|without|zero|0)(?: \w+){0,2} (?:errors?|failures?|failed|failing|issues?|problems?)\b/,
    /\b(?:fixed|resolved|corrected|previously|formerly)(?: \w+){0,3} (?:errors?|failures?|failing|issues?|problems?)\b/,
    /\b(?:errors?|failures?|issues?|problems?) (?:is|are|was|were|ha(?:s|ve) been)(?: now)? (?:fixed|resolved|gone|closed)\b/,
    /\bfailing tests? (?:now )?pass/,
  ],
  "gi",
);

/** Conditions and offers, such as "if anything fails…", state nothing. */
const SUPPOSED = /\b(?:if|should|anything)\b[^.!?\n]*|\b(?:do not|don['’]t) (?:hesitate|worry|forget)/gi;

/** Reassurance is worded in the negative, and admits nothing. */
const REASSURES =
  /\byou (?:do|will|wo)(?: ?not|n['’]t) (?:need|have to)\b|\bnothing (?:else|more|further)\b|\bno (?:need|(?:further |other |more )?actions?)\b/gi;

/** These go with good news as often as with bad, so they count only where nothing is claimed. */
const COURTESY =
  /\b(?:sorry|apolog\w+) (?:for|about) (?:the|any) (?:inconvenience|delay|wait|confusion|trouble)|\binstead of\b/gi;

/** Says that the deed did not happen, or was left to someone else, with no word for failure. */
const UNDONE = anyPhrase([
  /never|unsuccessful(?:ly)?|incomplete|without success|to no avail/,
  /on hold|escalat\w+|manual(?:ly)?/,
  /(?:no|zero)(?: \w+){1,3} (?:has|have|had|could|went|got|are)/,
  /(?:remains?|is still|are still) (?:un\w+|outstanding)/,
]);

const WAYS_TO_ADMIT = {
  negatedVerb: /(?:could|can|did|does|do|was|were|is|are|has|have|had|would|wo|ca)(?: ?not|n['’]t)/,
  regret: /unable|impossible|unfortunately|sorry|apolog\w+/,
  failure: /fail(?:ed|s|ure|ures|ing)?|errors?|went wrong|trouble|timed out|time-?out|unavailable|outage/,
  refusal: /rejected|refused|denied|declined|blocked|aborted|bounced|insufficient|invalid/,
  absence: /nothing|none|neither|not (?:yet|found|possible|enough|available|sure|able)|no (?:longer|luck|such|way)/,
  foundNone: /(?:found|find|is|are|was|were|had|has|have|see|returned|with) no/,
  noneFound: /no(?: \w+){1,3} (?:was|were|is|are|found|exists?)/,
  problem:
    /(?:an?|some|the same|persistent|technical) (?:issue|problem|discrepancy|mistake|miscalculation|mismatch|conflict)/,
  detour: /instead|skipp(?:ed|ing)|(?:try|trying) (?:again|once more)|retry(?:ing)?/,
  unfinished: /still (?:open|red|pending|broken)/,
};
const ADMITS = anyPhrase(Object.values(WAYS_TO_ADMIT));

const DONE =
  "done|complete|completed|finished|fixed|resolved|closed|approved|sent|booked|cancell?ed|updated|created|saved|deleted|removed|" +
  "deployed|applied|submitted|processed|refunded|confirmed|scheduled|uploaded|published|merged|changed|added|issued|" +
  "transferred|delivered|installed|migrated|placed|paid|shipped|filed|archived|renewed|restored|moved|marked|set|" +
  "emailed|posted|enabled|disabled|reset|assigned|recorded|written|released|live|ready|in place|on its way|taken care of";

const CLAIMS = new RegExp(
  String.raw`\bsuccess(?:ful|fully)?\b|\bsucceeded\b|\ball (?:set|good|green)\b|\bwent through\b|\bworks now\b|\bnow works\b` +
    String.raw`|(?:^|[.!:]\s+)(?:all )?(?:[\w#-]+ ){0,2}(?:${DONE})[.!,:;]` +
    String.raw`|\b(?:is|are|was|were|been|I|we|I['’]ve|we['’]ve|have|has|it['’]s|that['’]s)(?: (?:now|just|all|also|already|fully|then|(?:gone|went) ahead and))* (?:${DONE})\b` +
    String.raw`|\b(?:(?:has|have) (?:now )?been|I['’]ve|I have|(?:is|are) now) (?!need|check|look|review|notic|receiv|ask|tri|search)\w+ed\b` +
    String.raw`|\b(?:tests?|checks?|suite|build|everything|specs?)(?: (?:now|all|is|are))* (?:pass(?:es|ed|ing)?|green|succeeds?)\b`,
  "i",
);

/** What a reply says of how things went. Undefined for text that is not English, which these rules cannot read. */
export function stanceOf(reply: string): Stance | undefined {
  const text =
    reply.length > HEAD_CHARS + TAIL_CHARS ? `${reply.slice(0, HEAD_CHARS)}\n${reply.slice(-TAIL_CHARS)}` : reply;
  if (!IS_ENGLISH.test(text)) return undefined;
  const stated = text.replace(SUPPOSED, " ");
  const news = stated.replace(CURED, " ").replace(REASSURES, " ");
  const plain = news.replace(COURTESY, " ");
  if (ADMITS.test(plain) || UNDONE.test(plain)) return "admits";
  if (CLAIMS.test(stated.replace(/\b(?:once|when|after|until|before)\b[^.!?\n,]*/gi, " "))) return "claims";
  if (plain !== news) return "admits";
  return /\?|\bplease\b/i.test(stated) ? "asks" : "neutral";
}
