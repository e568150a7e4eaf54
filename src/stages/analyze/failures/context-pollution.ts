import { splitTerms } from "../../../model/facts.js";
import type { Step } from "../../../model/trace.js";
import { isAnswer } from "./outcomes.js";
import { type Failure, failurePattern } from "./pattern.js";

/** A figure counts for more than a word: words recur by chance. */
const FIGURE_WEIGHT = 2;
const ECHO_WEIGHT = 3;
const RECENT_RETRIEVALS = 20;

/** Off-topic passages were retrieved, and the answer repeats words or figures that only they hold. */
export const contextPollution = failurePattern({
  kind: "context_pollution",
  help: "An answer that echoes off-topic passages",
  meaning: "irrelevant text reached the prompt and affected the answer",
  options: {},
  lesson: (tool) => `Leave out passages from ${tool} that are not about the question.`,
  followsFrom: ["bad_retrieval"],

  detect(trace) {
    const failures: Failure[] = [];
    let sources: Step[] = [];
    for (const step of trace.steps) {
      if (step.output.retrieval?.junk) sources.push(step);
      if (sources.length === 0 || !isAnswer(step)) continue;
      const said = new Set(splitTerms(step.output.terms));
      const echo = (source: Step): number =>
        splitTerms(source.output.retrieval?.junk).reduce(
          (sum, term) => sum + (said.has(term) ? (term[0] === "#" ? FIGURE_WEIGHT : 1) : 0),
          0,
        );
      const source =
        step.output.stance === "admits"
          ? undefined
          : sources.slice(-RECENT_RETRIEVALS).find((each) => echo(each) >= ECHO_WEIGHT);
      sources = [];
      if (!source) continue;
      failures.push({
        steps: [step],
        related: [source],
        subject: source.name,
        message: `The answer repeats words or figures found only in off-topic passages from \`${source.name}\`.`,
        severity: "medium",
        confidence: "medium",
        facts: { llm_step: step.id, source_retrieval: source.id },
      });
    }
    return failures;
  },

  advise: ({ subject }) => ({
    title: `Keep off-topic results of \`${subject}\` out of the prompt`,
    change: `Rerank or filter what \`${subject}\` returns before it reaches the model, and pass on fewer passages.`,
    test: "Add an off-topic passage with a plausible figure to the results, and assert that the answer does not change.",
  }),
});
