// Customer support: retry loops, broken contracts, and the agent layouts that frameworks produce.
import type { Chat, ChatMove } from "./chat.js";
import { type Job, lookAlike, type Scenario } from "./job.js";
import { GPT_41 } from "./prices.js";
import { defineRole } from "./role.js";

export interface Contract {
  /** The span's name. */
  name: string;
  required_input_fields: string[];
  required_output_fields: string[];
}

const LABEL_TOOL = "create_return_label";

export const FLEET_CONTRACTS: Contract[] = [
  { name: LABEL_TOOL, required_input_fields: ["order_id", "region"], required_output_fields: ["label_id"] },
];

const role = defineRole({
  agent: "support",
  callName: "answer_customer",
  model: GPT_41,
  topic: ["order", "refund", "delivery date", "return policy", "invoice", "warranty", "address", "gift card", "parcel"],
  purpose: "You are the support agent of an online shop for outdoor gear.",
  request: "Hello, I have a question about my order.",
  tokens: { system: 800, request: 40, reply: 220, result: 140 },
  tools: {
    get_order: { parameters: ["order_id"] },
    search_policies: { parameters: ["query"] },
    [LABEL_TOOL]: { parameters: ["order_id", "region"], returns: ["label_id"], feeUsd: 0.01 },
    get_refund_quote: { parameters: ["order_id"], feeUsd: 0.002, use: "rare" },
    update_order: { parameters: ["order_id", "summary"], use: "rare" },
    ask_supervisor: { parameters: ["summary"], use: "rare" },
    transfer_to_billing: { parameters: ["order_id"], use: "rare" },
  },
});

const QUOTE_ERROR = "422 Unprocessable Entity: the order has no payment method on file";

function failingQuote(chat: Chat, changes: Partial<ChatMove> = {}): ChatMove {
  return { ...chat.step("get_refund_quote"), error: QUOTE_ERROR, ...changes };
}

function apologise(chat: Chat): void {
  chat.reply({ text: `I am sorry, I could not complete that because the request failed. ${chat.prose(60)}` });
}

function retryQuote(chat: Chat): void {
  const quote = failingQuote(chat);
  chat.use("get_order");
  chat.use(quote);
  // One retry shares its model call with a useful search.
  chat.mark("retry_loop", chat.use(quote, { tool: "search_policies" }));
  for (let more = chat.run.random.int(0, 3); more > 0; more--) chat.mark("retry_loop", chat.use(quote));
  apologise(chat);
}

function quoteTwoOrders(newOrderId: (chat: Chat) => string, payloadsExported: boolean): Scenario["script"] {
  return (chat) => {
    const orderIds = [newOrderId(chat), newOrderId(chat)];
    chat.tell(`Please also quote refunds for ${orderIds.join(" and ")}.`);
    for (const id of orderIds) chat.use(failingQuote(chat, { args: { order_id: id }, payloadsExported }));
    apologise(chat);
  };
}

const orderNumber = ({ run }: Chat): string => `ORD-${run.random.int(100_000, 999_999)}`;
const orderUuid = ({ run }: Chat): string => run.random.hex(30).replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-a$4-");

function signalTwice(tool: string, error: string): Scenario["script"] {
  return (chat) => {
    const signal = { ...chat.step(tool), error };
    chat.use(signal);
    chat.use(signal);
    chat.reply({ text: "A colleague will take this from here and write to you today." });
  };
}

function requestLabel(
  change: (healthy: ReturnType<Chat["step"]>) => Partial<ChatMove>,
  violates: boolean,
): Scenario["script"] {
  return (chat) => {
    chat.use("get_order");
    // The result is longer than any preview, which must not hide what it lacks.
    const healthy = chat.step(LABEL_TOOL, 400);
    const label = chat.use({ ...healthy, ...change(healthy) });
    if (violates) chat.mark("spec_violation", label);
    if (label.error) apologise(chat);
    else chat.reply();
  };
}

const RETRY_SCENARIOS: Scenario[] = [
  { runs: 14, script: retryQuote },
  { runs: 4, script: retryQuote, graph: "support_graph" },
  lookAlike("retry_loop", "the failing calls overlap in time", 2, (chat) => {
    chat.use(failingQuote(chat), failingQuote(chat));
    apologise(chat);
  }),
  lookAlike("retry_loop", "the inputs were not exported", 2, quoteTwoOrders(orderNumber, false)),
  lookAlike("retry_loop", "the inputs differ in an id", 2, quoteTwoOrders(orderNumber, true)),
  lookAlike("retry_loop", "the inputs differ in a UUID", 2, quoteTwoOrders(orderUuid, true)),
  lookAlike("retry_loop", "a write lies between the attempts", 2, (chat) => {
    chat.use(failingQuote(chat));
    chat.use("update_order");
    chat.use(failingQuote(chat));
    apologise(chat);
  }),
  lookAlike("retry_loop", "one error is echoed by its ancestors", 2, (chat) => {
    chat.run.within("CHAIN", "get_refund_quote", (wrapper) => {
      wrapper.input = chat.use(failingQuote(chat)).input;
      for (const scope of chat.run.openScopes) scope.error = QUOTE_ERROR;
    });
  }),
  lookAlike(
    "retry_loop",
    "the errors are interrupts",
    2,
    signalTwice("ask_supervisor", "GraphInterrupt: Interrupt(value='Waiting for a supervisor')"),
  ),
  lookAlike(
    "retry_loop",
    "the errors are handoffs",
    2,
    signalTwice("transfer_to_billing", "ParentCommand: Command(graph='__parent__', goto='billing')"),
  ),
];

const CONTRACT_SCENARIOS: Scenario[] = [
  { runs: 5, script: requestLabel(({ args: { region: _region, ...args } }) => ({ args }), true) },
  { runs: 4, script: requestLabel(({ result: { label_id: _labelId, ...result } }) => ({ result }), true) },
  lookAlike(
    "spec_violation",
    "the payloads were not exported",
    2,
    requestLabel(() => ({ payloadsExported: false }), false),
  ),
  lookAlike(
    "spec_violation",
    "a failed call has no output",
    2,
    requestLabel(() => ({ error: "502 Bad Gateway from the carrier" }), false),
  ),
];

const LAYOUT_SCENARIOS: Scenario[] = [
  {
    ...lookAlike("multi_agent_waste", "a chain of wrappers holds one agent", 8, (chat) => chat.routine()),
    wrappers: ["Agent workflow", "support_runner"],
  },
  {
    ...lookAlike("multi_agent_waste", "each turn of one agent is an AGENT span", 8, (chat) => chat.routine(1)),
    graph: "support_graph",
  },
];

export const SUPPORT_JOBS: Job[] = [
  { role, routineRuns: 360, scenarios: [...RETRY_SCENARIOS, ...CONTRACT_SCENARIOS, ...LAYOUT_SCENARIOS] },
];
