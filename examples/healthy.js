// The agent looks an order up and answers from the result. `analyze` finds no known pattern.
import { trace } from "agentprof/record";
import { mockModel, runAgent, say, use } from "./mocks.js";

const task = "Where is order ORD-1042?";
const model = mockModel([use("get_order", { order_id: "ORD-1042" }), say("Order ORD-1042 was delivered.")]);

const { result } = await trace({ agent: "support", task }, () => runAgent(model, task));
console.log(result);
