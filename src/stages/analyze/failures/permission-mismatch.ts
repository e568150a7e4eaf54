import { formatList } from "../../../model/format.js";
import { getOrAdd } from "../../../model/memo.js";
import type { Step, Trace } from "../../../model/trace.js";
import { compileKeyGlobs } from "../../../privacy/redact/key-globs.js";
import { firstAnswer, isCall, ownsUp, recovers, sequel } from "./outcomes.js";
import { type Failure, failurePattern, withError } from "./pattern.js";

/** A call outside the run's allowed tools, or one that was denied and that the agent did not leave at that. */
export const permissionMismatch = failurePattern({
  kind: "permission_mismatch",
  help: "A call outside the agent's scope",
  meaning: "a call outside the agent's scope",
  options: {},
  lesson: (tool) => `You may not be permitted to use ${tool}. Use an allowed tool, or ask for access.`,

  detect(trace) {
    const failures = new Map<string, Failure>();
    const seen = new Set<Step>();
    for (const failure of [...outsideAllowed(trace), ...denied(trace)]) {
      const [step] = failure.steps as [Step];
      const known = failures.get(step.name);
      if (!known) failures.set(step.name, failure);
      else if (!seen.has(step)) known.steps.push(step);
      seen.add(step);
    }
    return [...failures.values()];
  },

  advise: ({ agent, subject }) => ({
    title: `Align \`${subject}\` with the permissions of \`${agent}\``,
    change: `Enforce the allowed tools where calls are dispatched, and offer the model only those. If \`${agent}\` needs \`${subject}\`, grant it.`,
    test: `Have the model ask for \`${subject}\`, and assert that the call is refused before it runs.`,
  }),
});

/** `mcp__billing__refund` and `functions.refund` are both the tool `refund`. */
function spellings(name: string): string[] {
  return [
    name,
    name.replace(/^mcp__.+?__|^(functions|tools?)\./, ""),
    name.replaceAll("__", ".").replace(/^mcp\./, ""),
  ];
}

function outsideAllowed(trace: Trace): Failure[] {
  if (!trace.steps.some((step) => step.input.allowed)) return [];
  const governed = new Map<Step | null, Step>();
  const calls = new Map<Step, Step[]>();
  for (const step of trace.topDown) {
    const owner = step.input.allowed ? step : governed.get(step.parent);
    if (!owner) continue;
    governed.set(step, owner);
    if (step.isTool) getOrAdd(calls, owner, () => []).push(step);
  }
  return [...calls].flatMap(([{ input }, steps]) => {
    const allowed = input.allowed as string[];
    const matches = compileKeyGlobs(allowed.flatMap(spellings));
    const outside = steps.filter(({ name }) => !spellings(name).some(matches));
    // Permissions that match no call at all, such as "read:invoices", are not tool names.
    if (input.mayBeScopes && outside.length === steps.length) return [];
    return outside.map(
      (step): Failure => ({
        steps: [step],
        cause: "not allowed",
        message: `The agent called \`${step.name}\`, which is not among its allowed tools (${formatList(allowed) || "none"}).`,
        severity: step.error ? "medium" : "high",
        confidence: "high",
        facts: { tool: step.name, allowed_tools: allowed },
      }),
    );
  });
}

function denied(trace: Trace): Failure[] {
  return trace.steps.flatMap((step, index): Failure[] => {
    if (!step.error?.denied || !isCall(step)) return [];
    const after = sequel(trace, index);
    const triedAgain = after.some((later) => later.name === step.name && later.error?.denied);
    const wasHandled =
      after.some((later) => ownsUp(later) || recovers(step, later)) ||
      firstAnswer(trace, after)?.output.stance === "admits";
    if (wasHandled && !triedAgain) return [];
    const message = `\`${step.name}\` was refused for lack of permission${withError(step)}${triedAgain ? ", and the agent tried it again" : ""}.`;
    return [
      {
        steps: [step],
        cause: "denied",
        message,
        severity: "medium",
        confidence: "medium",
        facts: { tool: step.name, error: step.message },
      },
    ];
  });
}
