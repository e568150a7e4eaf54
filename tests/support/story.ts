import { prose } from "./run.js";

const START = Date.UTC(2026, 10, 2, 9);
const time = (seconds) => new Date(START + seconds * 1000).toISOString();

/**
 * One invented run as Langfuse rows, its root last. The agent repeats a failing call three times, then fetches a huge
 * result that later calls carry along.
 */
export function story(seed = 1, at = 0) {
  const traceId = `a${seed}`.padEnd(32, "c");
  const id = (number) => `b${seed}e${number}`.padEnd(16, "f");
  const task = "Refund order A-17 for canarymail@example.org, key sk-proj-canary0123456789abcdefghijklmnop";
  const history = [
    { role: "system", content: prose("policy", 1500) },
    { role: "user", content: task },
  ];
  const rows = [];
  let clock = at;
  const add = (fields) => {
    const times = { startTime: time(clock), endTime: time(++clock) };
    rows.push({
      id: id(rows.length + 1),
      traceId,
      parentObservationId: id(0),
      level: "DEFAULT",
      userId: "canaryuser",
      ...times,
      ...fields,
    });
  };
  let cached = 0;
  const ask = (reply) => {
    const input = JSON.stringify(history);
    const tokens = input.length >> 2;
    const usageDetails = {
      input: tokens - cached,
      input_cached_tokens: cached,
      output: 30,
      output_reasoning_tokens: 10,
    };
    add({ type: "GENERATION", name: "chat", model: "gpt-4.1", input, output: JSON.stringify(reply), usageDetails });
    history.push(reply);
    cached = tokens;
  };
  const use = (name, args, result, fails = false) => {
    const [callId, input] = [`call_${rows.length}`, JSON.stringify(args)];
    ask({
      role: "assistant",
      content: null,
      tool_calls: [{ id: callId, type: "function", function: { name, arguments: input } }],
    });
    add({ type: "TOOL", name, input, ...(fails ? { level: "ERROR", statusMessage: result } : { output: result }) });
    history.push({ role: "tool", tool_call_id: callId, content: result });
  };
  for (let attempt = 0; attempt < 3; attempt++)
    use("get_invoice", { order: "A-17" }, "missing required field region", true);
  use("list_orders", { customer: "A-17" }, prose("order", 12_000));
  use("get_invoice", { order: "A-17", region: "eu" }, "Total: 40 EUR");
  ask({ role: "assistant", content: "The invoice comes to 40 EUR." });
  add({
    id: id(0),
    parentObservationId: null,
    type: "AGENT",
    name: "support",
    startTime: time(at),
    input: task,
    output: "The invoice comes to 40 EUR.",
  });
  return rows;
}
