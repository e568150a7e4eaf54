import { resolve } from "node:path";
import { AgentProfError } from "../model/errors.js";
import type { RunDocument, RunStep } from "../model/run-document.js";
import type { Patch } from "../record/fork/patch.js";
import { describeStep, type ForkStop, type PlannedStep } from "../record/fork/plan.js";
import { stepNotes } from "../record/notes.js";
import { checkPatch, readPatchFile } from "../stages/fork/check-patch.js";
import { findPlaceholders, type RedactedValue } from "../stages/fork/placeholders.js";
import { checkPlan, findStep, planSteps } from "../stages/fork/plan-steps.js";
import { type AgentOutput, runAgent } from "../stages/fork/run-agent.js";
import type { Workspace } from "../workspace/workspace.js";
import { diffRuns, type RunDiff } from "./diff-runs.js";
import { type InspectedRun, inspectRun } from "./inspect-run.js";

export interface ReplayOptions {
  /** The program that runs the agent, and its arguments. It runs in the workspace's folder, with no shell. */
  command: readonly string[];
  /** A patch, or the path of a JSON file that holds one. A replay takes only `values`. */
  patch?: Patch | string;
  /** Tools with side effects that may run. */
  allow?: readonly string[];
  /** Where the agent's own output goes. Default: this process's streams. */
  output?: AgentOutput;
}

export interface ForkOptions extends ReplayOptions {
  /** A step's id, or its place counted from 1. Default: the replay point that `analyze` names. */
  from?: string;
}

export interface ForkResult {
  run_id: string;
  parent_run_id: string;
  /** Null for a replay. */
  from_step: string | null;
  /** Nothing stopped it, and the new run ended ok or, in a replay, as the recording did. */
  ok: boolean;
  stop: ForkStop | null;
  exit_code: number | null;
  /** Step ids of the new run. */
  served: string[];
  mocked: string[];
  live: string[];
  /** What was served as a placeholder. */
  redacted: RedactedValue[];
  warnings: string[];
  diff: RunDiff;
}

/** Runs the agent again: calls before the step are served from the recording, and the rest are live. */
export async function forkRun(
  workspace: Workspace,
  reference: string | undefined,
  options: ForkOptions,
): Promise<ForkResult> {
  const parent = await inspectRun(workspace, reference);
  const from = options.from ?? parent.diagnosis.suggested_replay_step;
  if (from === null)
    throw new AgentProfError("usage", "No finding names a replay point, so give the step with --from.");
  return rerun(workspace, parent, findStep(parent.document, from), options);
}

/** Runs the agent again with every call served from the recording, to see whether it still does the same. */
export async function replayRun(
  workspace: Workspace,
  reference: string | undefined,
  options: ReplayOptions,
): Promise<ForkResult> {
  return rerun(workspace, await inspectRun(workspace, reference), undefined, options);
}

async function rerun(
  workspace: Workspace,
  { document }: InspectedRun,
  forkStep: RunStep | undefined,
  options: ReplayOptions,
): Promise<ForkResult> {
  const { command, allow = [], output = "inherit" } = options;
  if (!command[0])
    throw new AgentProfError("usage", "Name the command that runs the agent after --, as in `-- node agent.js`.");
  const { root, config } = workspace;
  const parent = document.run;
  const patchFile = typeof options.patch === "string" ? resolve(root, options.patch) : null;
  const patch = checkPatch(patchFile ? readPatchFile(patchFile) : (options.patch ?? {}), document.steps, forkStep);
  const steps = planSteps(document.steps, forkStep);
  const warnings = checkPlan(document, steps, patch, allow);
  const toServe = steps.filter(({ role }) => role === "serve").map(({ step }) => step);
  const redacted = findPlaceholders(toServe, patch, config.privacy);
  const placeholders = [...new Set(redacted.flatMap((value) => value.placeholders))];

  const plan = { root, parent, steps, allow: [...allow], placeholders, patchFile };
  const ending = await runAgent(workspace, command, plan, patch, output);
  if (ending.runId === null) {
    throw new AgentProfError(
      "usage",
      `The command never started a run of ${parent.agent_name} with the recorded task, through agentprof/record. ` +
        (ending.stop?.message ?? `It exited with ${ending.exitCode ?? "a signal"}.`),
    );
  }
  const forked = (await inspectRun(workspace, ending.runId)).document;
  const stop = ending.stop ?? endedEarly(steps, forked);
  const idsWhere = (...origins: (string | undefined)[]): string[] =>
    forked.steps.filter((step) => origins.includes(stepNotes(step).served)).map(({ step_id }) => step_id);
  return {
    run_id: ending.runId,
    parent_run_id: parent.run_id,
    from_step: forkStep?.step_id ?? null,
    ok: stop === null && forked.run.status === (forkStep ? "success" : parent.status),
    stop,
    exit_code: ending.exitCode,
    served: idsWhere("recording"),
    mocked: idsWhere("patch", "mock"),
    live: idsWhere(undefined),
    redacted,
    warnings,
    diff: await diffRuns(workspace, parent.run_id, ending.runId),
  };
}

function endedEarly(planned: readonly PlannedStep[], forked: RunDocument): ForkStop | null {
  const made = new Set(forked.steps.map((step) => stepNotes(step).replays));
  const missed = planned.find(
    ({ step, role }) => (role === "serve" || role === "fork") && !made.has(step.step_id),
  )?.step;
  return missed
    ? {
        reason: "diverged",
        step_id: missed.step_id,
        message: `The recording has ${describeStep(missed)}, but the agent ended before it.`,
      }
    : null;
}
