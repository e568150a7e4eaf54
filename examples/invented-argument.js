// The user gives no order id, and the model makes one up: `hallucinated_tool_argument`.
import { trace } from "agentprof/record";
import { mockModel, runAgent, say, use } from "./mocks.js";

const task = "Where is the lamp that I ordered last week?";
const model = mockModel([use("get_order", { order_id: "ORD-58213" }), say("Sorry, I could not find your order.")]);

const { result } = await trace({ agent: "support", task }, () => runAgent(model, task));
console.log(result);
