import type { Contract } from "./gallery/support-jobs.js";

// Two invented runs, as a Langfuse observations export.

export const STORY_CONTRACTS: Contract[] = [
  { name: "refund_policy_lookup", required_input_fields: ["customer_id", "region"], required_output_fields: [] },
];

const START = Date.UTC(2026, 10, 2, 9, 30);

interface Row extends Record<string, unknown> {
  id: string;
  type: string;
  name: string;
}

function observation(traceId: string, parent: string | null, [from, to]: [number, number], row: Row): object {
  const time = (seconds: number): string => new Date(START + seconds * 1000).toISOString();
  return {
    traceId,
    parentObservationId: parent,
    startTime: time(from),
    endTime: time(to),
    level: "DEFAULT",
    environment: "production",
    ...row,
  };
}

/** At $10 and $40 a million tokens, each 100 input and 25 output tokens cost $0.002. */
function modelCall(id: string, name: string, units: number, system: string, ask: string, reply: string): Row {
  const [input, output] = [100 * units, 25 * units];
  const cost = { input: (input * 10) / 1e6, output: (output * 40) / 1e6 };
  return {
    id,
    type: "GENERATION",
    name,
    model: "demo-large",
    input: [
      { role: "system", content: system },
      { role: "user", content: ask },
    ],
    output: { role: "assistant", content: reply },
    usageDetails: { input, output, total: input + output },
    costDetails: cost,
  };
}

function multiAgentRun(): object[] {
  const trace = "trace-multi-agent-1";
  const ask = "Order 1042 arrived damaged. Can I get a refund? Reply to customer@example.com.";
  return [
    observation(trace, null, [0, 14], {
      id: "triage",
      type: "SPAN",
      name: "triage_agent",
      input: ask,
      output: "Yes: damaged goods are refunded in full.",
    }),
    observation(
      trace,
      "triage",
      [0.2, 2.4],
      modelCall(
        "triage-call",
        "route_request",
        10,
        "Choose the specialists for this request.",
        ask,
        "research_agent, then policy_agent",
      ),
    ),
    observation(trace, "triage", [2.5, 8], { id: "research", type: "AGENT", name: "research_agent" }),
    observation(
      trace,
      "research",
      [2.6, 7.9],
      modelCall(
        "research-call",
        "summarize_order",
        17,
        "Summarize the order's history.",
        ask,
        "Delivered on 30 October; the carrier noted damage.",
      ),
    ),
    observation(trace, "triage", [8.1, 13.8], { id: "policy", type: "AGENT", name: "policy_agent" }),
    observation(
      trace,
      "policy",
      [8.2, 13.7],
      modelCall("policy-call", "apply_policy", 15, "Decide under the refund policy.", ask, "Refund in full."),
    ),
  ];
}

function retryRun(): object[] {
  const trace = "trace-retry-1";
  const failure = { level: "ERROR", statusMessage: "missing required field region" };
  const attempt = (id: string, fee: number): Row => ({
    id,
    type: "TOOL",
    name: "refund_policy_lookup",
    input: { customer_id: "C-2210" },
    costDetails: { total: fee },
    ...failure,
  });
  return [
    observation(trace, null, [60, 64], {
      id: "support",
      type: "AGENT",
      name: "support_agent",
      input: "What is the refund window for order 977?",
      ...failure,
    }),
    observation(trace, "support", [60.3, 61.6], attempt("lookup-1", 0.012)),
    observation(trace, "support", [62.1, 63.3], attempt("lookup-2", 0.006)),
  ];
}

export function storyRows(): object[] {
  return [...multiAgentRun(), ...retryRun()];
}
