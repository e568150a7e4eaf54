// The researcher, alone and as a team, and the documentation bot.
import { type Chat, converse } from "./chat.js";
import { type Job, lookAlike } from "./job.js";
import { GPT_41, HAIKU, SONNET } from "./prices.js";
import { defineRole, type Role, type RoleSpec } from "./role.js";
import type { Scope } from "./run.js";

const MARKET = ["survey", "market share", "price list", "annual report", "supplier", "trend", "estimate", "competitor"];
const DOCS = ["API key page", "webhook", "setup guide", "SDK", "changelog", "dashboard", "access role", "endpoint"];

const RESEARCH = { agent: "researcher", model: SONNET, topic: MARKET } satisfies Partial<RoleSpec>;

const researcher = defineRole({
  ...RESEARCH,
  callName: "research_step",
  purpose: "You research a market question on the web and write a sourced brief.",
  request: "Write me a brief on this.",
  tokens: { system: 1100, request: 60, reply: 1300, result: 600 },
  tools: {
    search_web: { parameters: ["query"], feeUsd: 0.005 },
    fetch_page: { parameters: ["url"] },
    search_archive: { parameters: ["query"] },
    list_filings: { parameters: ["company_id", "page"], use: "rare" },
  },
});

function retryRateLimit(chat: Chat): void {
  const { tool, args } = chat.step("search_web");
  for (let attempt = 0, attempts = chat.run.random.int(2, 4); attempt < attempts; attempt++) {
    const error = "429 Too Many Requests: rate limit exceeded";
    const search = chat.use({ tool, args: { ...args, request_id: chat.run.random.hex(12) }, error });
    if (attempt > 0) chat.mark("retry_loop", search);
  }
  chat.use("search_archive");
  chat.reply({ text: `Web search failed with a rate limit, so this brief rests on the archive. ${chat.prose(900)}` });
}

function carryWholePage(chat: Chat): void {
  chat.use("search_web");
  chat.mark("oversized_result", chat.use(chat.step("fetch_page", chat.run.random.int(11_500, 16_000))));
  chat.use("search_archive");
  chat.reply();
}

function pageThroughFilings(chat: Chat): void {
  const { tool, args } = chat.step("list_filings");
  for (const page of ["1", "2", "3"]) chat.use({ tool, args: { ...args, page } });
  chat.reply();
}

function cutBrief(chat: Chat, askAgain: boolean): void {
  chat.use("search_web");
  const cut = chat.reply({ text: chat.prose(1300).slice(0, 4096), hitTokenLimit: true, discard: askAgain });
  if (!askAgain) return;
  chat.mark("truncated_output", cut);
  chat.reply({ text: chat.prose(1700) });
}

const grader = defineRole({
  ...RESEARCH,
  callName: "grade_source",
  purpose: "You grade one source for reliability against the rubric below.",
  request: "Grade this source.",
  tokens: { system: 1400, request: 200, reply: 80 },
});

function gradeSourcesAtOnce(chat: Chat): void {
  const request = chat.history.splice(0);
  const grade = (source: number) => (): void => {
    chat.tell(`Source ${source}: ${request[0]?.text}`);
    chat.reply();
    chat.history.length = 0;
  };
  chat.run.concurrently([1, 2, 3].map(grade));
}

function teamMember(agent: string, callName: string, purpose: string): Role {
  const tokens = { system: 300, request: 1200, reply: 900 };
  return defineRole({ ...RESEARCH, agent, callName, purpose, request: "Prepare the quarterly market review.", tokens });
}

const reviewLead = teamMember("review_lead", "plan_review", "You split a market review among specialists.");
const SPECIALISTS = [
  teamMember("market_scout", "scout_market", "You list the competitors that matter for a review."),
  teamMember("fact_checker", "check_facts", "You check each claim in a draft review."),
];

function delegateReview(chat: Chat): void {
  chat.reply();
  for (const specialist of SPECIALISTS) converse(chat.run, specialist, (delegated) => delegated.reply());
  chat.tell(`The specialists report: ${chat.prose(600)}`);
  chat.reply();
  chat.mark("multi_agent_waste", chat.run.openScopes[0] as Scope);
}

const docsAnswerer = defineRole({
  agent: "docs_bot",
  callName: "answer_from_docs",
  model: GPT_41,
  topic: DOCS,
  purpose: "You answer questions about the product from its documentation, and cite the page.",
  request: "How do I set this up?",
  tokens: { system: 3000, request: 30, reply: 240, result: 600 },
  tools: { search_docs: { parameters: ["query"] } },
  cacheFault: "volatile_line",
});

const translator = defineRole({
  agent: "docs_bot",
  callName: "translate_page",
  model: HAIKU,
  topic: DOCS,
  purpose: "You rewrite documentation pages for other locales, following the glossary below.",
  request: "Rewrite this page for readers in Australia.",
  tokens: { system: 4400, request: 400, reply: 400 },
  caching: "unrecorded",
  cacheFault: "caching_off",
  costExport: "total",
});

function translateTwice(chat: Chat): void {
  chat.reply();
  chat.tell("Now do the same for readers in Canada.");
  chat.reply();
}

export const RESEARCH_JOBS: Job[] = [
  {
    role: researcher,
    routineRuns: 100,
    scenarios: [
      { runs: 10, script: retryRateLimit },
      { runs: 14, script: carryWholePage },
      { runs: 8, script: (chat) => cutBrief(chat, true) },
      lookAlike("truncated_output", "a cut reply is not asked for again", 3, (chat) => cutBrief(chat, false)),
      lookAlike("duplicate_call", "a list is read page by page", 3, pageThroughFilings),
      lookAlike("oversized_result", "no later call carries the large result", 3, (chat) => {
        chat.use(chat.step("fetch_page", 12_000));
      }),
    ],
  },
  {
    role: grader,
    routineRuns: 0,
    sparse: true,
    scenarios: [lookAlike("cache_miss", "the first calls run concurrently", 10, gradeSourcesAtOnce)],
  },
  { role: reviewLead, routineRuns: 0, scenarios: [{ runs: 5, script: delegateReview }] },
  { role: docsAnswerer, routineRuns: 190, scenarios: [] },
  { role: translator, routineRuns: 0, scenarios: [{ runs: 40, script: translateTwice }] },
];
