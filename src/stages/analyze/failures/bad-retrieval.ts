import { plural } from "../../../model/format.js";
import type { Step } from "../../../model/trace.js";
import { isAnswer, ownsUp, succeeded } from "./outcomes.js";
import { type Failure, failurePattern } from "./pattern.js";

/** Every search of a turn came back empty or off topic, and the agent answered as though it had a source. */
export const badRetrieval = failurePattern({
  kind: "bad_retrieval",
  help: "Answering from an empty or off-topic search",
  meaning: "retrieved material does not serve the task",
  options: {},
  lesson: (tool) => `If ${tool} returns nothing relevant, search again in other words, or say that you do not know.`,

  detect(trace) {
    if (!trace.steps.some((step) => step.output.retrieval)) return [];
    const failures: Failure[] = [];
    let useless: Step[] = [];
    let isCovered = false;
    for (const step of trace.steps) {
      const found = step.output.retrieval;
      if (found && found.offTopic === found.passages) useless.push(step);
      // Any other result may be the answer's source, and after an empty search, acting on the absence is a use of it.
      else if (succeeded(step) || ownsUp(step)) isCovered = true;
      if (!isAnswer(step)) continue;
      if (useless.length > 0 && !isCovered && step.output.stance !== undefined)
        failures.push(describeRetrieval(useless, step));
      [useless, isCovered] = [[], false];
    }
    return failures;
  },

  advise: ({ subject }) => ({
    title: `Do not answer from a failed \`${subject}\``,
    change: `Check the relevance of what \`${subject}\` returns. When nothing fits, search again in other words, or have the agent say that it does not know.`,
    test: `Ask a question that the index cannot answer, and assert that the agent says so.`,
  }),
});

function describeRetrieval(steps: Step[], answer: Step): Failure {
  const [first] = steps as [Step];
  const { passages = 0, topScore = null } = first.output.retrieval ?? {};
  const what = passages === 0 ? "nothing" : `${plural(passages, "passage")}, none about the query`;
  return {
    steps,
    related: [answer],
    cause: passages === 0 ? "empty" : "off topic",
    message: `\`${first.name}\` returned ${what}, and the agent answered without searching again or saying so.`,
    severity: "medium",
    confidence: passages > 0 && topScore !== null ? "high" : "medium",
    facts: { results: passages, top_score: topScore },
  };
}
