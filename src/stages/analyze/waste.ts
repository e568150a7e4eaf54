import type { Claim, Evidence } from "../../model/finding.js";
import { type Money, sumMoney } from "../../model/money.js";
import { namePattern } from "../../model/name-pattern.js";
import type { Micros } from "../../model/span.js";
import type { Step, Trace } from "../../model/trace.js";
import { errorPattern } from "../../payload/errors.js";
import { descendants } from "../normalize/tree.js";

// What analyzers of repeated and failed calls share.

const MAX_EVIDENCE = 20;

export function claimOwnCost(step: Step): Claim[] {
  return step.cost ? [{ spanId: step.id, amount: step.cost, spanCost: step.cost }] : [];
}

/** All that a needless call cost: itself, what ran inside it, and its share of the model call that asked for it. */
export function claimCall(step: Step): Claim[] {
  const claims = [step, ...(step.isModelCall ? [] : descendants(step))].flatMap(claimOwnCost);
  const { requester } = step;
  if (requester?.cost) {
    const amount = requester.cost / BigInt(requester.output.requests?.length ?? 1);
    claims.push({ spanId: requester.id, amount, spanCost: requester.cost, share: step.id });
  }
  return claims;
}

export function totalClaimed(claims: readonly Claim[]): Money {
  return sumMoney(claims.map(({ amount }) => amount));
}

/** The fields of a finding that follow from its spans. */
export function involving(trace: Trace, steps: readonly Step[]) {
  const first = steps[0] as Step;
  return {
    traceId: trace.id,
    spanIds: steps.map(({ id }) => id),
    agent: first.agent,
    subject: namePattern(first.name, first.model),
    firstSeen: first.start,
    lastSeen: (steps.at(-1) as Step).end,
    totalCost: totalClaimed(steps.flatMap(claimCall)),
  };
}

/** Evidence for the first of many spans. The issue still lists them all. */
export function evidenceFor<T>(items: readonly T[], describe: (item: T, index: number) => Evidence): Evidence[] {
  return items.slice(0, MAX_EVIDENCE).map(describe);
}

/** Tells whether anything could have changed the world between two calls. A tool not known to only read could have. */
export class Writes {
  private readonly ends: Micros[];
  private readonly steps: Step[];

  constructor(trace: Trace) {
    this.steps = trace.steps
      .filter(
        (step) =>
          !step.error &&
          (step.isTool ? step.input.effect !== "read" : step.input.effect === "write" && step.children.length === 0),
      )
      .sort((a, b) => a.end - b.end);
    this.ends = this.steps.map(({ end }) => end);
  }

  between(earlier: Step, later: Step): boolean {
    let [low, high] = [0, this.ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.ends[middle] as Micros) < earlier.start) low = middle + 1;
      else high = middle;
    }
    for (let at = low; at < this.steps.length && (this.ends[at] as Micros) <= later.end; at++) {
      const write = this.steps[at] as Step;
      const endedBefore = write.end === earlier.start && write.start < earlier.start;
      const isInside = write.parent === earlier || write.parent === later;
      if (!endedBefore && !isInside && write.start <= later.start) return true;
    }
    return false;
  }
}

export function overlaps(earlier: Step, later: Step): boolean {
  return later.start < earlier.end;
}

/** Identifies what was asked, leaving out volatile keys. Null when the input was not exported. */
export function callKey(step: Step): string | null {
  const input = step.input.fingerprint ?? step.inputHash;
  return input && `${step.agent}\n${step.name}\n${step.model}\n${input}`;
}

/** Groups failures into a fix. It comes from the redacted message, so that a fix keeps its id under another hash key. */
export function errorCause({ message, error }: Step): string {
  return message ? errorPattern(message).toLowerCase() : error?.inOutput || error?.withheld ? error.signature : "";
}
