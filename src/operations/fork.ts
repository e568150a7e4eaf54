import { resolve } from "node:path";
import { checkPatch, readPatchFile } from "../features/fork/check-patch.js";
import { findPlaceholders } from "../features/fork/placeholders.js";
import { checkPlan, findStep, planSteps } from "../features/fork/plan-steps.js";
import { type AgentOutput, runAgent } from "../features/fork/run-agent.js";
import type { Abortable } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import type { RunDocument, RunStep } from "../model/run-document.js";
import { stepNotes } from "../model/run-notes.js";
import type { ForkResult, ForkStop } from "../model/runs/fork.js";
import { type InspectedRun, inspectRun } from "../queries/runs/inspect.js";
import type { Patch } from "../record/fork/patch.js";
import { describeStep, type PlannedStep } from "../record/fork/plan.js";
import { diffRuns } from "./diff-runs.js";
import { withAnalyzedStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface ReplayOptions extends Abortable {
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

/** Runs the agent again: calls before the step are served from the recording, and the rest are live. */
export async function forkRun(
  workspace: Workspace,
  reference: string | undefined,
  options: ForkOptions,
): Promise<ForkResult> {
  const parent = await inspect(workspace, reference, options);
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
  return rerun(workspace, await inspect(workspace, reference, options), undefined, options);
}

function inspect(workspace: Workspace, reference: string | undefined, options: Abortable): Promise<InspectedRun> {
  return withAnalyzedStore(workspace, options, ({ db }) => inspectRun(db, reference));
}

async function rerun(
  workspace: Workspace,
  { document }: InspectedRun,
  forkStep: RunStep | undefined,
  options: ReplayOptions,
): Promise<ForkResult> {
  const { command, allow = [] } = options;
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
  // The agent may well use the store itself.
  await workspace.store.release();
  const ending = await runAgent(workspace, command, plan, patch, options);
  if (ending.runId === null) {
    throw new AgentProfError(
      "usage",
      `The command never started a run of ${parent.agent_name} with the recorded task, through agentprof/record. ` +
        (ending.stop?.message ?? `It exited with ${ending.exitCode ?? "a signal"}.`),
    );
  }
  const forked = (await inspect(workspace, ending.runId, options)).document;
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
    diff: await diffRuns(workspace, parent.run_id, ending.runId, options),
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
