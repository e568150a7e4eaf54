import { wholeNumber } from "../../../config/setting.js";
import { plural } from "../../../model/format.js";
import type { Step } from "../../../model/trace.js";
import { stopRetrying } from "../lessons.js";
import { failedAttempts } from "../retry-loops.js";
import { claimCall, errorCause, overlaps, Writes } from "../waste.js";
import { mayWrite } from "./outcomes.js";
import { failurePattern, withError } from "./pattern.js";

/** Several failed attempts at one target, even with changed input, with no success and no write in between. */
export const excessiveRetry = failurePattern({
  kind: "excessive_retry",
  help: "Many failed attempts at one target",
  meaning: "too many failed attempts at one thing",
  options: { min_attempts: wholeNumber(3, { least: 2, help: "Attempts that are too many" }) },
  lesson: stopRetrying,
  followsFrom: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],

  detect(trace, { min_attempts }) {
    const attempts = failedAttempts(trace);
    if (attempts.size < min_attempts) return [];
    const writes = new Writes(trace);
    const open = new Map<string, Step[]>();
    const runs: Step[][] = [];
    for (const step of trace.steps) {
      if (step.error && !attempts.has(step)) continue;
      // A read that names no target, or a model call, is the same attempt only if it asks the same.
      const isAboutInput = step.isModelCall || !step.isTool || !mayWrite(step);
      const key = `${step.agent}\n${step.name}\n${step.input.target ?? (isAboutInput ? (step.input.fingerprint ?? step.inputHash) : "")}`;
      const run = open.get(key);
      const last = run?.at(-1);
      if (!step.error) open.delete(key);
      else if (last && overlaps(last, step)) continue;
      else if (run && last && (step.isModelCall || !writes.between(last, step))) run.push(step);
      else {
        const started = [step];
        runs.push(started);
        open.set(key, started);
      }
    }
    return runs
      .filter((run) => run.length >= min_attempts)
      .map((run) => {
        const last = run.at(-1) as Step;
        const isTransient = run.every((step) => step.error?.transient);
        return {
          steps: run,
          cause: errorCause(last),
          message: `\`${last.name}\` failed ${plural(run.length, "time")} in a row at one target${withError(last) && `, the last${withError(last)}`}.`,
          severity: isTransient ? "low" : "medium",
          confidence: "high",
          facts: { tool: last.name, count: run.length },
          // One corrected attempt is a fair response to an error.
          claims: run.slice(2).flatMap(claimCall),
        };
      });
  },

  advise: ({ subject }) => ({
    title: `Cap the attempts at \`${subject}\``,
    change: `Stop after two failures of \`${subject}\` at one target, and have the agent ask or report instead. Make the error say what a valid call looks like.`,
    test: `Make \`${subject}\` keep failing, and assert that the agent gives up after two attempts.`,
    arithmetic: "The cost of each attempt after the second, with its share of the model turn that asked for it.",
  }),
});
