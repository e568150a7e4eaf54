import { Random } from "../../src/demo/random.js";
import { prose, run } from "./run.js";

function ask(trace, messages, reply) {
  const usage = { input: JSON.stringify(messages).length >> 2, output: 60 };
  trace.model({ input: [...messages], usage, cost: (usage.input * 2 + usage.output * 8) / 1e6, ...reply });
}

/**
 * Runs of a support agent whose length and results vary. `resultScale` enlarges what one tool returns, and `loops` is
 * the share of runs that repeat a failing call.
 */
export function traffic({ seed, runs, name = "support", resultScale = 1, loops = 0, day = 0, ...common }) {
  const random = new Random(seed);
  return Array.from({ length: runs }, (_, index) => {
    const id = `${name}-${seed}-${index}`;
    const root = { type: "AGENT", name };
    return run({ id, root, at: day * 86_400 + index * 600, userId: "canary-user", ...common }, (trace) => {
      const messages = [{ role: "user", content: prose(`canary ${id}`, random.int(100, 200)) }];
      const use = (tool, args, outcome) => {
        const callId = `call_${trace.rows.length}_0`;
        ask(trace, messages, { calls: [[tool, args]] });
        messages.push(trace.rows.at(-1).output);
        trace.tool(tool, args, outcome);
        messages.push({ role: "tool", tool_call_id: callId, content: outcome.output ?? outcome.error });
      };
      use("get_account", { id }, { output: prose(id, random.int(50, 150)) });
      if (random.chance(0.3)) use("get_invoice", { id }, { output: prose(id, 40) });
      if (random.chance(loops))
        for (let attempt = 0; attempt < 3; attempt++) use("get_refund", { id }, { error: "canary region is missing" });
      use("search_docs", { query: id }, { output: prose(id, random.int(200, 300) * resultScale) });
      ask(trace, messages, {});
    });
  }).flat();
}

/** Runs of one model call that all cost the same. `name` is their workflow, or gives it for each index. */
export const flat = (count, name, cost, fields = {}) =>
  Array.from({ length: count }, (_, at) =>
    run({ root: { type: "AGENT", name: typeof name === "string" ? name : name(at) } }, (trace) =>
      trace.model({ cost, ...fields }),
    ),
  ).flat();
