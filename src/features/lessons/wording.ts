import { formatList } from "../../model/format.js";
import { isObject } from "../../model/json.js";
import { asCode, asQuote } from "../../model/lesson-text.js";
import type { RunStep } from "../../model/run-document.js";
import { stepNotes } from "../../model/run-notes.js";
import type { NamedFinding } from "../../model/runs/diagnosis.js";
import { readPrompt } from "../../payload/prompt.js";
import { analyzerOfKind } from "../../stages/analyze/registry.js";

// Lessons go into prompts, so they name tools and arguments, and never quote what a tool or a retriever returned.

export function ruleFor({ failure_type, subject, evidence }: NamedFinding): string {
  const name = subject ? asCode(subject) : "the model";
  return (
    analyzerOfKind(failure_type).lesson?.(name, evidence) ??
    `An earlier run went wrong at ${name} (${asCode(failure_type)}). Take care there.`
  );
}

export function failedRunRule(step: RunStep): string {
  return `An earlier run failed after ${step.type === "llm_call" ? "a model call" : asCode(step.name)}.`;
}

function systemLines({ input }: RunStep): string[] {
  const messages = readPrompt(input)?.messages ?? [];
  return messages.filter(({ role }) => role === "system").flatMap(({ text }) => text.split(/\n|(?<=[.!?])\s+/));
}

function describeArguments(before: unknown, after: unknown): string {
  if (!isObject(before) || !isObject(after)) return "with other arguments";
  const only = (one: object, other: object): string =>
    formatList(
      Object.keys(one)
        .filter((key) => !(key in other))
        .map(asCode),
    );
  const [added, dropped] = [only(after, before), only(before, after)];
  if (added || dropped)
    return [added && `with ${added}`, dropped && `without ${dropped}`].filter(Boolean).join(" and ");
  const changed = Object.keys(after).filter((key) => JSON.stringify(after[key]) !== JSON.stringify(before[key]));
  return changed.length > 0 ? `with another value for ${formatList(changed.map(asCode))}` : "again";
}

/** What a fork did differently at its fork point. Completes "What worked: …". */
export function describeCure(before: RunStep, after: RunStep, patched: readonly string[] = []): string {
  const name = asCode(after.name ?? after.type);
  const request = isObject(after.input) ? after.input : {};
  if (after.type === "llm_call") {
    const known = new Set(systemLines(before));
    const instruction = systemLines(after)
      .filter((line) => !known.has(line))
      .join(" ");
    const changes = [
      instruction.trim()
        ? `the instruction ${asQuote(instruction)}`
        : patched.includes("prompt") && "a reworded prompt",
      patched.includes("model") && `the model ${asCode(request.model)}`,
      patched.includes("result") && "another reply from the model",
    ];
    return changes.filter(Boolean).join(" and ") || "asking the model again";
  }
  if (stepNotes(after).served || patched.includes("value")) return `another result from ${name}`;
  if (after.type === "retrieval" && patched.includes("input") && typeof request.query === "string") {
    return `searching ${name} for ${asQuote(request.query)}`;
  }
  return `calling ${name} ${describeArguments(before.input, after.input)}`;
}
