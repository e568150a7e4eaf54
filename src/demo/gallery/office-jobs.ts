// Back-office work: invoices, ticket triage and a rarely run assistant.
import type { Chat } from "./chat.js";
import { type Job, lookAlike } from "./job.js";
import { GPT_5_MINI, GPT_41, IN_HOUSE, SONNET } from "./prices.js";
import { defineRole, type RoleSpec } from "./role.js";

const FINANCE = [
  "line item",
  "purchase order",
  "tax rate",
  "due date",
  "vendor",
  "credit note",
  "cost centre",
  "total",
];
const TICKETS = ["ticket", "account", "priority", "attachment", "subscription", "reply", "queue", "product area"];

const INVOICES = { agent: "invoice_auditor", topic: FINANCE } satisfies Partial<RoleSpec>;

const auditor = defineRole({
  ...INVOICES,
  callName: "audit_invoice",
  model: SONNET,
  purpose: "You audit supplier invoices against purchase orders and the spending policy.",
  request: "Audit this invoice.",
  tokens: { system: 2200, request: 150, reply: 300, result: 300 },
  tools: {
    get_invoice: { parameters: ["invoice_id"] },
    get_purchase_order: { parameters: ["purchase_id"] },
    get_vendor: { parameters: ["vendor_id"] },
  },
  caching: "off",
  cacheFault: "caching_off",
});

const summariser = defineRole({
  ...INVOICES,
  callName: "summarise_ledger",
  model: SONNET,
  purpose: "You summarise recent ledger entries for the finance team.",
  request: "Summarise these entries.",
  tokens: { system: 1500, request: 700, reply: 500 },
  caching: "off",
});

const extractor = defineRole({
  ...INVOICES,
  callName: "extract_fields",
  model: GPT_41,
  purpose: "You extract the fields of a scanned invoice and reply with JSON only.",
  request: "Extract the fields from this scan.",
  tokens: { system: 1300, request: 600, reply: 400 },
  temperature: 0,
});

function extractedJson(chat: Chat): string {
  const items = Array.from({ length: 12 }, () => ({
    description: chat.prose(20),
    cents: chat.run.random.int(500, 90_000),
  }));
  return JSON.stringify({ items });
}

function extractTwice(chat: Chat): void {
  const text = extractedJson(chat);
  chat.reply({ text, discard: true });
  chat.mark("duplicate_call", chat.reply({ text }));
}

function extractAfterBadReply(chat: Chat, hitTokenLimit: boolean): void {
  const text = extractedJson(chat);
  const broken = text.slice(0, hitTokenLimit ? 1024 : -2);
  chat.mark("truncated_output", chat.reply({ text: broken, hitTokenLimit, discard: true }));
  chat.reply({ text });
}

const TRIAGE = {
  agent: "triage",
  topic: TICKETS,
  request: "A new ticket has arrived.",
  tokens: { system: 350, request: 120, reply: 30 },
  temperature: 1,
  costExport: "none",
} satisfies Partial<RoleSpec>;

const classifier = defineRole({
  ...TRIAGE,
  callName: "classify_ticket",
  model: GPT_5_MINI,
  purpose: "You route each ticket to a queue.",
});
const screener = defineRole({
  ...TRIAGE,
  callName: "screen_ticket",
  model: IN_HOUSE,
  purpose: "You screen each ticket for spam.",
  caching: "unrecorded",
});

function voteOnQueue(chat: Chat): void {
  for (const text of ["billing", "billing", "shipping"]) chat.reply({ text, discard: true });
  chat.reply({ text: "billing" });
}

const onboardingHelper = defineRole({
  agent: "onboarding_helper",
  callName: "guide_newcomer",
  model: GPT_41,
  topic: TICKETS,
  purpose: "You help new colleagues find their way around the support desk.",
  request: "It is my first week. Where do I start?",
  tokens: { system: 300, request: 40, reply: 200 },
  tools: { search_handbook: { parameters: ["query"] }, book_training: { parameters: ["course_id"] } },
});

const answerOnce = (chat: Chat): void => void chat.reply();

export const OFFICE_JOBS: Job[] = [
  { role: auditor, routineRuns: 90, scenarios: [] },
  {
    role: summariser,
    routineRuns: 0,
    sparse: true,
    scenarios: [
      lookAlike("cache_miss", "caching is off, but runs are further apart than its lifetime", 20, answerOnce),
    ],
  },
  {
    role: extractor,
    routineRuns: 0,
    scenarios: [
      { runs: 100, script: (chat) => chat.reply({ text: extractedJson(chat) }) },
      { runs: 12, script: extractTwice },
      { runs: 5, script: (chat) => extractAfterBadReply(chat, true) },
      { runs: 5, script: (chat) => extractAfterBadReply(chat, false) },
    ],
  },
  {
    role: classifier,
    routineRuns: 0,
    scenarios: [
      lookAlike("cache_miss", "the prompts are too short to cache", 185, answerOnce),
      lookAlike("duplicate_call", "replies are sampled at temperature 1", 12, voteOnQueue),
    ],
  },
  { role: screener, routineRuns: 12, scenarios: [] },
  {
    role: onboardingHelper,
    routineRuns: 0,
    mostRuns: 4,
    scenarios: [lookAlike("unused_tools", "the agent has too few calls to tell", 4, answerOnce)],
  },
];
