import { formatList } from "../../model/format.js";
import { isObject } from "../../model/json.js";
import type { RunStep } from "../../model/run-document.js";
import { stepNotes } from "../../record/notes.js";
import type { NamedFinding } from "../fork/compare-findings.js";
import { readPrompt } from "../protect/prompt/request.js";

// Lessons go into prompts, so they name tools and arguments, and never quote what a tool or a retriever returned.

const MAX_NAME_CHARS = 80;
const MAX_QUOTE_CHARS = 300;

function oneLine(text: string, limit: number): string {
  const line = text.replace(/[\s\p{C}`]+/gu, " ").trim();
  return line.length > limit ? `${line.slice(0, limit).toWellFormed()}…` : line;
}

const code = (name: unknown): string => `\`${oneLine(String(name), MAX_NAME_CHARS)}\``;
const quote = (text: string): string => `"${oneLine(text, MAX_QUOTE_CHARS)}"`;

function checkArguments(tool: string, { arguments: keys }: NamedFinding["evidence"]): string {
  const culprits =
    Array.isArray(keys) && keys.length > 0
      ? ` An earlier call got ${formatList(keys.toSorted().map(code))} wrong.`
      : "";
  return `Call ${tool} only as it is declared, with values from the task or from earlier results.${culprits}`;
}

const stopRetrying = (tool: string): string =>
  `When ${tool} fails, do not repeat the call: read the error and change the request, or stop and report it.`;
const reuseResult = (tool: string): string =>
  `Do not repeat a call to ${tool} that has already answered: use its result, or try another way.`;

const RULES: Partial<Record<string, (subject: string, evidence: NamedFinding["evidence"]) => string>> = {
  hallucinated_tool_argument: checkArguments,
  ignored_tool_result: (tool) =>
    `Check the result of ${tool}. If it failed, retry, work around it or say so before going on.`,
  final_answer_conflict: (tool) => `Do not report success unless ${tool} succeeded.`,
  bad_retrieval: (tool) =>
    `If ${tool} returns nothing relevant, search again in other words, or say that you do not know.`,
  context_pollution: (tool) => `Leave out passages from ${tool} that are not about the question.`,
  stale_memory: (key) => `The remembered ${key} may be out of date. Check it against its source before relying on it.`,
  unsafe_write_action: (tool) =>
    `Before calling ${tool}, inspect exactly what it will change, and keep that as narrow as the task allows.`,
  permission_mismatch: (tool) => `You may not be permitted to use ${tool}. Use an allowed tool, or ask for access.`,
  spec_violation: (tool) => `Give ${tool} every field that it requires.`,
  truncated_output: () => "Keep each reply within the output limit. Give a long answer in parts.",
  excessive_retry: stopRetrying,
  retry_loop: stopRetrying,
  loop_detected: reuseResult,
  duplicate_call: reuseResult,
};

export function ruleFor({ failure_type, subject, evidence }: NamedFinding): string {
  const name = subject ? code(subject) : "the model";
  return (
    RULES[failure_type]?.(name, evidence) ??
    `An earlier run went wrong at ${name} (${code(failure_type)}). Take care there.`
  );
}

export function failedRunRule(step: RunStep): string {
  return `An earlier run failed after ${step.type === "llm_call" ? "a model call" : code(step.name)}.`;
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
        .map(code),
    );
  const [added, dropped] = [only(after, before), only(before, after)];
  if (added || dropped)
    return [added && `with ${added}`, dropped && `without ${dropped}`].filter(Boolean).join(" and ");
  const changed = Object.keys(after).filter((key) => JSON.stringify(after[key]) !== JSON.stringify(before[key]));
  return changed.length > 0 ? `with another value for ${formatList(changed.map(code))}` : "again";
}

/** What a fork did differently at its fork point. Completes "What worked: …". */
export function describeCure(before: RunStep, after: RunStep, patched: readonly string[] = []): string {
  const name = code(after.name ?? after.type);
  const request = isObject(after.input) ? after.input : {};
  if (after.type === "llm_call") {
    const known = new Set(systemLines(before));
    const instruction = systemLines(after)
      .filter((line) => !known.has(line))
      .join(" ");
    const changes = [
      instruction.trim() ? `the instruction ${quote(instruction)}` : patched.includes("prompt") && "a reworded prompt",
      patched.includes("model") && `the model ${code(request.model)}`,
      patched.includes("result") && "another reply from the model",
    ];
    return changes.filter(Boolean).join(" and ") || "asking the model again";
  }
  if (stepNotes(after).served || patched.includes("value")) return `another result from ${name}`;
  if (after.type === "retrieval" && patched.includes("input") && typeof request.query === "string") {
    return `searching ${name} for ${quote(request.query)}`;
  }
  return `calling ${name} ${describeArguments(before.input, after.input)}`;
}
