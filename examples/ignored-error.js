// The receipt cannot be sent, and the model says that it was: `ignored_tool_result` and `final_answer_conflict`.
import { trace } from "agentprof/record";
import { mockModel, runAgent, say, use } from "./mocks.js";

const task = "Send me the receipt for order ORD-1042.";
const model = mockModel([use("send_receipt", { order_id: "ORD-1042" }), say("Your receipt has been sent.")]);

const { result } = await trace({ agent: "support", task }, () => runAgent(model, task));
console.log(result);
