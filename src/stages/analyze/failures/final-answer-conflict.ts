import type { Step } from "../../../model/trace.js";
import { errorCause } from "../waste.js";
import { before, firstAnswer, mayWrite, succeeded, unresolvedFailures } from "./outcomes.js";
import { type Failure, failurePattern, withError } from "./pattern.js";

/** An answer claims success when the last thing that the agent tried to do had failed. */
export const finalAnswerConflict = failurePattern({
  kind: "final_answer_conflict",
  help: "A claim of success after a failure",
  meaning: "the answer contradicts what the agent observed",
  options: {},
  lesson: (tool) => `Do not report success unless ${tool} succeeded.`,
  followsFrom: ["ignored_tool_result", "hallucinated_tool_argument", "permission_mismatch"],

  detect(trace) {
    const conflicts = new Map<Step, Failure>();
    for (const { step, after } of unresolvedFailures(trace)) {
      const answer = firstAnswer(trace, after);
      if (answer?.output.stance !== "claims" || !mayWrite(step)) continue;
      // After another write that worked, the claim may be about that one.
      if (before(after, answer).some((later) => succeeded(later) && mayWrite(later))) continue;
      conflicts.set(answer, {
        steps: [answer],
        related: [step],
        subject: step.name,
        cause: errorCause(step),
        message: `The answer claims success, but \`${step.name}\` had failed${withError(step)} and never succeeded.`,
        severity: "high",
        confidence: "high",
        facts: { final_step: answer.id, conflicting_step: step.id, error: step.message },
      });
    }
    return [...conflicts.values()];
  },

  advise: ({ subject }) => ({
    title: `Do not report success after \`${subject}\` fails`,
    change: `Take the outcome from the last result of \`${subject}\` in code, and check the answer against it before it is sent.`,
    test: `Make \`${subject}\` fail, and assert that the answer does not claim success.`,
  }),
});
