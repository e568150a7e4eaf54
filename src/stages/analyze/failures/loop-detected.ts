import { wholeNumber } from "../../../config/setting.js";
import { formatList, plural } from "../../../model/format.js";
import { namePattern } from "../../../model/name-pattern.js";
import type { Step } from "../../../model/trace.js";
import { namesAnyOf } from "../../../payload/effect.js";
import { asksForProgress } from "../duplicate-calls.js";
import { reuseResult } from "../lessons.js";
import { callKey, claimCall, overlaps } from "../waste.js";
import { HORIZON, isCall } from "./outcomes.js";
import { type Failure, failurePattern } from "./pattern.js";

const LONGEST_CYCLE = 6;
/** Tools that are meant to be repeated, and answer the same each time. */
const stepsForward = namesAnyOf(
  "sleep click press keypress scroll next step tick move key keys think thinking roll sample",
);

/** A cycle of calls repeats with the same inputs and the same results, so nothing is changing. One finding a cycle. */
export const loopDetected = failurePattern({
  kind: "loop_detected",
  help: "A cycle of calls that makes no progress",
  meaning: "repetition without progress",
  options: { min_repeats: wholeNumber(3, { least: 2, help: "Rounds that make a loop" }) },
  lesson: reuseResult,

  detect(trace, { min_repeats }) {
    const calls = trace.steps.filter((step) => isCall(step) && !(step.parent && isCall(step.parent)));
    const failures: Failure[] = [];
    for (let start = 0; start + min_repeats <= calls.length; start++) {
      for (let period = 1; period <= LONGEST_CYCLE; period++) {
        let end = start + period;
        while (end < calls.length && repeats(calls[end - period] as Step, calls[end] as Step)) end++;
        if (end - start < period * min_repeats) continue;
        const steps = calls.slice(start, end);
        const after = calls.slice(end, end + HORIZON);
        if (isStuck(steps.slice(0, period), after)) failures.push(describeLoop(steps, period));
        start = end - 1;
        break;
      }
    }
    return failures;
  },

  advise: ({ subject }) => ({
    title: `Break the loop through \`${subject}\``,
    change:
      "Track the calls made in a run. When one repeats with the same result, tell the model so, and end the run at the next repeat.",
    test: "Replay this run, and assert that no call is made three times with the same input and result.",
    arithmetic: "The cost of every round after the first, with the model turns that asked for them.",
  }),
});

function repeats(earlier: Step, later: Step): boolean {
  if (earlier.name !== later.name || overlaps(earlier, later)) return false;
  const result = (step: Step): string | null => step.error?.signature ?? step.outputHash;
  return (
    result(earlier) !== null &&
    result(earlier) === result(later) &&
    callKey(earlier) !== null &&
    callKey(earlier) === callKey(later)
  );
}

function isStuck(cycle: Step[], after: Step[]): boolean {
  const [first] = cycle as [Step];
  if (cycle.every((step) => step.error) || cycle.some(({ name }) => asksForProgress(name) || stepsForward(name)))
    return false;
  if (cycle.length === 1 && first.input.effect === "write") return false;
  // The same call giving something new at last shows that the agent was polling.
  return !after.some((later) =>
    cycle.some((step) => callKey(step) === callKey(later) && !later.error && later.outputHash !== step.outputHash),
  );
}

function describeLoop(steps: Step[], period: number): Failure {
  const [first] = steps as [Step];
  const rounds = Math.floor(steps.length / period);
  const names = [...new Set(steps.slice(0, period).map(({ name }) => `\`${name}\``))];
  return {
    steps,
    cause: [...new Set(steps.slice(0, period).map(({ name, model }) => `\`${namePattern(name, model)}\``))]
      .sort()
      .join(),
    message: `The agent made ${period === 1 ? "the same call" : `the same ${period} calls`} of ${formatList(names)} ${plural(rounds, "time")}, with the same results.`,
    severity: "medium",
    confidence: "high",
    facts: { type: first.kind, name: first.name, count: rounds },
    claims: steps.slice(period).flatMap(claimCall),
  };
}
