// From failure through fork to lesson; see README.md. The model passes `amount`, which the tool does not take, unless
// its system prompt mentions `amount_cents`.
import { recallLessons, trace } from "agentprof/record";
import { mockModel, runAgent, say, use } from "./mocks.js";

const task = "Refund order ORD-1042: the lamp arrived broken.";
const order_id = "ORD-1042";
const model = mockModel([
  use("get_order", { order_id }),
  use("create_ticket", { order_id }),
  ([system]) =>
    use(
      "create_refund",
      system.content.includes("amount_cents") ? { order_id, amount_cents: 4900 } : { order_id, amount: 49 },
    ),
  say("Your order has been refunded."),
]);

const notes = process.argv.includes("--recall") ? recallLessons(task, { agent: "support" }).prompt : "";
try {
  const { result } = await trace({ agent: "support", task }, () => runAgent(model, task, { notes, stopOnError: true }));
  console.log(result);
} catch (error) {
  console.log(`The agent failed: ${error.message}`);
  process.exitCode = 1;
}
