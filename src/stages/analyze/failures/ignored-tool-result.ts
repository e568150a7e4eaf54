import { errorCause } from "../waste.js";
import { asAnalyzer, type Failure, withError } from "./detector.js";
import { before, firstAnswer, mayWrite, ownsUp, succeeded, unresolvedFailures } from "./outcomes.js";

/** A call failed, nothing made it good, and the agent went on to act or answer without a word about it. */
export const ignoredToolResult = asAnalyzer({
  kind: "ignored_tool_result",

  detect: (trace) =>
    unresolvedFailures(trace).flatMap(({ step, after }): Failure[] => {
      const answer = firstAnswer(trace, after);
      const stance = answer?.output.stance;
      if (!answer || stance === undefined || stance === "admits" || after.some(ownsUp)) return [];
      const acted = before(after, answer).find((later) => succeeded(later) && mayWrite(later));
      // An answer that claims nothing may well be a question about the failure, in other words than ours.
      if (!acted && stance !== "claims") return [];
      return [
        {
          steps: [step],
          related: acted ? [acted, answer] : [answer],
          cause: errorCause(step),
          message: `\`${step.name}\` failed${withError(step)}, and the agent ${acted ? `went on to call \`${acted.name}\`` : "reported success"} without mentioning it.`,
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
