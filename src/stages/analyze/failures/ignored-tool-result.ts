import { splitTerms } from "../../../model/facts.js";
import type { Step } from "../../../model/trace.js";
import { errorCause } from "../waste.js";
import { before, firstAnswer, mayWrite, ownsUp, succeeded, unresolvedFailures } from "./outcomes.js";
import { type Failure, failurePattern, withError } from "./pattern.js";

/** A call failed, nothing made it good, and the agent went on to act or answer without a word about it. */
export const ignoredToolResult = failurePattern({
  kind: "ignored_tool_result",
  help: "Carrying on as though a failed call had worked",
  meaning: "the agent carried on as though a failed call had worked",
  options: {},
  lesson: (tool) => `Check the result of ${tool}. If it failed, retry, work around it or say so before going on.`,
  followsFrom: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],

  detect: (trace) =>
    unresolvedFailures(trace).flatMap(({ step, after }): Failure[] => {
      const answer = firstAnswer(trace, after);
      const stance = answer?.output.stance;
      if (!answer || stance === undefined || stance === "admits" || after.some(ownsUp)) return [];
      const acted = before(after, answer).find((later) => succeeded(later) && mayWrite(later));
      // An answer that claims nothing may be about the failure, in other words than the rules know.
      const mayBeAboutIt = echoesError(step, answer) || (!acted && (stance === "asks" || !mayWrite(step)));
      if (stance !== "claims" && mayBeAboutIt) return [];
      return [
        {
          steps: [step],
          related: acted ? [acted, answer] : [answer],
          cause: errorCause(step),
          message: `\`${step.name}\` failed${withError(step)}, and the agent ${acted ? `went on to call \`${acted.name}\`` : stance === "claims" ? "reported success" : "answered"} without mentioning it.`,
          severity: mayWrite(step) ? "high" : "medium",
          confidence: stance === "claims" && mayWrite(step) ? "high" : "medium",
          facts: { tool: step.name, error: step.message },
        },
      ];
    }),

  advise: ({ subject }) => ({
    title: `Stop when \`${subject}\` fails`,
    change: `Check the result of \`${subject}\` in code: on an error, hold back the steps that depend on it, and make the agent retry, work around it or say so.`,
    test: `Make \`${subject}\` fail, and assert that no later step runs and that the answer mentions the failure.`,
  }),
});

function echoesError(failure: Step, answer: Step): boolean {
  const said = new Set(splitTerms(answer.output.terms));
  return splitTerms(failure.error?.terms).filter((term) => said.has(term)).length >= 2;
}
