import { type MemoryFacts, splitTerms } from "../../../model/facts.js";
import type { Level } from "../../../model/finding.js";
import type { Step } from "../../../model/trace.js";
import { before, mayWrite, sequel, succeeded } from "./outcomes.js";
import { type Failure, failurePattern } from "./pattern.js";

/** The share of a value's words that a call must hold to have used it. */
const USED = 0.75;

/** A remembered value was out of date: marked so, older than this run's own write, or acted on and then contradicted. */
export const staleMemory = failurePattern({
  kind: "stale_memory",
  help: "Acting on outdated memory",
  meaning: "outdated memory drove a decision",
  options: {},
  lesson: (key) => `The remembered ${key} may be out of date. Check it against its source before relying on it.`,

  detect(trace) {
    const failures: Failure[] = [];
    const written = new Map<string, Step>();
    trace.steps.forEach((step, index) => {
      const { memory } = step.input;
      if (!memory || step.error) return;
      if (step.kind === "memory_write") written.set(memory.key, step);
      if (step.kind !== "memory_read") return;
      const report = (why: string, cause: string, confidence: Level, related: Step[]): void => {
        const message = `The value read from \`${step.name}\` ${why}.`;
        failures.push({
          steps: [step],
          related,
          cause,
          message,
          severity: "medium",
          confidence,
          facts: { key: step.name, later_write: related.at(-1)?.id ?? null },
        });
      };
      const write = written.get(memory.key);
      const writtenValue = write?.input.memory?.value;
      const contradiction =
        memory.outdated || memory.bookkeeping ? null : findContradiction(memory, sequel(trace, index));
      if (memory.outdated)
        report(memory.outdated === "flagged" ? "was marked stale" : "had expired", memory.outdated, "high", []);
      else if (write && writtenValue && memory.value && writtenValue !== memory.value && !memory.bookkeeping) {
        report("is not the one that this run had just written", "behind a write", "medium", [write]);
      } else if (contradiction) {
        report(
          `was used in \`${contradiction[0].name}\`, then replaced after \`${contradiction[1].name}\`, and the action was not redone`,
          "contradicted",
          "medium",
          contradiction,
        );
      }
    });
    return failures;
  },

  advise: ({ subject }) => ({
    title: `Check \`${subject}\` before acting on it`,
    change:
      "Give remembered values an age or an expiry, and confirm one with its source before any action that depends on it.",
    test: "Seed memory with an outdated value, and assert that the agent acts on the current one.",
  }),
});

/** The action that used the old value, the read that followed, and the write of a new value. */
function findContradiction(read: MemoryFacts, after: Step[]): [Step, Step, Step] | null {
  const write = after.find((step) => step.kind === "memory_write" && step.input.memory?.key === read.key);
  const replacement = write?.input.memory;
  if (!write || !read.value || !replacement?.value || replacement.value === read.value) return null;
  const [old, fresh] = [splitTerms(read.terms), splitTerms(replacement.terms)];
  const uses = (terms: string[], others: string[]) => (step: Step) => {
    const distinct = terms.filter((term) => !others.includes(term));
    const args = new Set(splitTerms(step.input.terms));
    return (
      succeeded(step) &&
      distinct.length > 0 &&
      distinct.filter((term) => args.has(term)).length >= USED * distinct.length
    );
  };
  const between = before(after, write);
  const action = between.find(uses(old, fresh));
  const source = action && between.slice(between.indexOf(action)).find((step) => succeeded(step) && !mayWrite(step));
  return action && source && !after.some(uses(fresh, old)) ? [action, source, write] : null;
}
