import { wholeNumber } from "../../config/setting.js";
import type { ErrorFacts } from "../../model/facts.js";
import type { Detail, Finding } from "../../model/finding.js";
import { formatDuration, plural } from "../../model/format.js";
import { getOrAdd } from "../../model/memo.js";
import type { Step, Trace } from "../../model/trace.js";
import type { Analyzer } from "./analyzer.js";
import { stopRetrying } from "./lessons.js";
import { callKey, claimCall, errorCause, evidenceFor, involving, overlaps, Writes } from "./waste.js";

export interface RetryDetail extends Detail {
  error: string | null;
  transient: boolean;
  sums: { retries: number; modelTurns: number; milliseconds: number };
}

const OPTIONS = { min_attempts: wholeNumber(2, { least: 2, help: "Attempts that make a loop" }) };

/**
 * One agent repeats a call with the same input and gets the same error. Every attempt after the first is waste: its
 * own cost, and its share of the model call that asked for it.
 */
export const retryLoops: Analyzer<"retry_loops", typeof OPTIONS, RetryDetail> = {
  key: "retry_loops",
  kind: "retry_loop",
  category: "waste",
  help: "A failing call repeated unchanged",
  options: OPTIONS,
  lesson: stopRetrying,
  foldsInto: "excessive_retry",
  followsFrom: ["spec_violation", "hallucinated_tool_argument", "permission_mismatch"],

  inTrace(trace, { min_attempts }) {
    const attempts = failedAttempts(trace);
    if (attempts.size < min_attempts) return [];
    const writes = new Writes(trace);
    const open = new Map<string, Map<string, Step[]>>();
    const loops: Step[][] = [];
    for (const step of trace.steps) {
      const key = callKey(step);
      if (key === null) continue;
      if (!step.error) open.delete(key);
      if (!attempts.has(step)) continue;
      const byError = getOrAdd(open, key, () => new Map<string, Step[]>());
      const { signature } = step.error as ErrorFacts;
      const loop = byError.get(signature);
      const last = loop?.at(-1);
      if (last && overlaps(last, step)) continue;
      if (loop && last && (step.isModelCall || !writes.between(last, step))) loop.push(step);
      else {
        const started = [step];
        loops.push(started);
        byError.set(signature, started);
      }
    }
    return loops.filter((loop) => loop.length >= min_attempts).map((loop) => describeLoop(trace, loop));
  },

  advise({ agent, subject, detail: { error, transient, sums } }) {
    const turns = sums.modelTurns > 0 ? `, with the ${plural(sums.modelTurns, "model turn")} that asked for them` : "";
    return {
      title: transient
        ? `Back off when \`${subject}\` is unavailable`
        : `Stop retrying \`${subject}\` with the same input`,
      cause:
        `\`${agent}\` repeated \`${subject}\` unchanged ${plural(sums.retries, "time")} after it failed` +
        `${error ? ` with "${error}"` : ""}, and got the same error. ` +
        (transient ? "The error is transient, so the call may pass later." : "The same input will keep failing."),
      change: transient
        ? `Retry \`${subject}\` in code rather than through the model, with exponential backoff, jitter and a cap on attempts.`
        : `Treat this error as final: validate the input of \`${subject}\` before the call, and refuse a repeat of a failed call until its arguments change.`,
      tests: [
        transient
          ? `Make \`${subject}\` fail with this error, and assert that the waits grow and the attempts stop at the cap.`
          : `Make \`${subject}\` fail with this error, and assert that it is never called twice with the same input.`,
      ],
      arithmetic: `The cost of ${plural(sums.retries, "attempt")} after the first${turns}. They took ${formatDuration(sums.milliseconds)}.`,
    };
  },
};

/** Errors rise through wrappers. The attempt is the deepest failing tool or model call, else the deepest with an input. */
export function failedAttempts(trace: Trace): Set<Step> {
  const attempts = new Set<Step>();
  if (!trace.steps.some((step) => step.failed)) return attempts;
  const isCall = (step: Step): boolean => step.isTool || step.kind === "model" || step.kind === "retrieval";
  const errs = (step: Step): boolean =>
    step.inputHash !== null && (step.failed || (step.status === "error" && !step.error?.controlFlow));
  const insideFailedCall = new Set<Step | null>();
  for (const step of trace.topDown) {
    if (insideFailedCall.has(step.parent) || (isCall(step) && errs(step))) insideFailedCall.add(step);
  }
  const echoes = new Set<Step | null>();
  for (const step of trace.topDown.toReversed()) {
    const isEcho = echoes.has(step) || step.error?.controlFlow === true;
    if (!isEcho && errs(step) && (isCall(step) || !insideFailedCall.has(step))) attempts.add(step);
    if (isEcho || attempts.has(step)) echoes.add(step.parent);
  }
  return attempts;
}

function describeLoop(trace: Trace, loop: Step[]): Finding<RetryDetail> {
  const [first, ...retries] = loop as [Step, ...Step[]];
  const { transient = false } = first.error as ErrorFacts;
  return {
    ...involving(trace, loop),
    cause: errorCause(first),
    title: `Repeated failing call to ${first.name} (${loop.length} attempts)`,
    severity: transient ? "low" : loop.length > 2 ? "high" : "medium",
    confidence: "high",
    basis: "measured",
    claims: retries.flatMap(claimCall),
    detail: {
      error: first.message?.split("\n", 1)[0]?.slice(0, 120) ?? null,
      transient,
      sums: {
        retries: retries.length,
        modelTurns: retries.filter(({ requester }) => requester).length,
        milliseconds: retries.reduce((sum, { start, end }) => sum + Math.round((end - start) / 1000), 0),
      },
    },
    evidence: evidenceFor(loop, (step, index) => ({
      spanId: step.id,
      type: "retry_attempt",
      message: `Attempt ${index + 1} of ${step.name} failed${step.message ? `: ${step.message}` : "."}`,
      attributes: {
        attempt: index + 1,
        wasted: index > 0,
        input_hash: step.inputHash,
        requested_by: step.requester?.id ?? null,
      },
    })),
  };
}
