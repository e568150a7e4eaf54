// A scripted model and a small shop, so that the examples run with no key and no network.
import { wrapModel, wrapRetrieval, wrapTool } from "agentprof/record";

const ORDERS = { "ORD-1042": { order_id: "ORD-1042", item: "desk lamp", total_cents: 4900, status: "delivered" } };
const ARTICLES = [
  { id: "shipping", text: "Parcels leave the warehouse within two working days." },
  { id: "gift-cards", text: "Gift cards never expire, and can be combined." },
];

/** Says when a tool really runs, so that you can see a fork skip it. */
function mockTool(name, work, options) {
  const announced = (args) => {
    console.log(`ran ${name}`);
    return work(args);
  };
  return wrapTool(name, announced, options);
}

function findOrder({ order_id }) {
  if (!ORDERS[order_id]) throw new Error(`order ${order_id} not found`);
  return ORDERS[order_id];
}

function refund({ order_id, amount_cents, ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown) throw new Error(`unknown argument '${unknown}'`);
  return { refund_id: "REF-7", order_id, amount_cents };
}

function sendReceipt() {
  throw new Error("mailbox is full");
}

const TOOLS = {
  get_order: mockTool("get_order", findOrder, { readOnly: true }),
  create_ticket: mockTool("create_ticket", ({ order_id }) => ({ ticket_id: "TCK-31", order_id })),
  create_refund: mockTool("create_refund", refund),
  send_receipt: mockTool("send_receipt", sendReceipt),
};

/** Always finds the same articles, whatever it is asked. */
export const searchHelp = wrapRetrieval("search_help", () => ARTICLES.map((article) => ({ ...article, score: 0.2 })));

export const say = (content) => ({ role: "assistant", content });

export function use(name, args) {
  const call = { id: `call_${name}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
  return { role: "assistant", content: null, tool_calls: [call] };
}

/** Each turn is a reply, or a function from the prompt to one. Replies have the shape of OpenAI's. */
export function mockModel(turns) {
  const tokens = (value) => Math.ceil(JSON.stringify(value).length / 4);
  const complete = ({ messages }) => {
    const turn = turns[messages.filter(({ role }) => role === "assistant").length];
    const message = typeof turn === "function" ? turn(messages) : turn;
    return { choices: [{ message }], usage: { prompt_tokens: tokens(messages), completion_tokens: tokens(message) } };
  };
  return wrapModel(complete, { provider: "mock" });
}

/** The usual loop: ask the model, run the tools that it names, and stop at its answer. */
export async function runAgent(model, task, { notes = "", stopOnError = false } = {}) {
  const messages = [
    { role: "system", content: `You are the support agent of a shop.\n${notes}`.trim() },
    { role: "user", content: task },
  ];
  for (;;) {
    // The name only gives the mock's tokens a price.
    const { message } = (await model({ model: "gpt-4.1", messages })).choices[0];
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id, function: call } of message.tool_calls) {
      const result = await TOOLS[call.name](JSON.parse(call.arguments)).catch((error) => {
        if (stopOnError) throw error;
        return { error: error.message };
      });
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
  }
}
