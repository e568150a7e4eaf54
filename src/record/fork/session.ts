import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { systemCode } from "../../model/errors.js";
import type { RunStep } from "../../model/run-document.js";
import { type RunNotes, runNotes, type StepNotes } from "../../model/run-notes.js";
import type { ForkStop } from "../../model/runs/fork.js";
import { resultOf, type Served } from "../invoke.js";
import type { RecordedCall, Recording } from "../recording.js";
import { CallMatcher } from "./matcher.js";
import { changesStep, type Patch, withValues } from "./patch.js";
import {
  describeStep,
  FORK_VARIABLE,
  type ForkPlan,
  forkFiles,
  PATCH_VARIABLE,
  type PlannedStep,
  servedNotes,
} from "./plan.js";
import { Script } from "./script.js";

const EXIT_STOPPED = 3;

export interface WrappedCall extends RecordedCall {
  /** What `--allow` and a patch's mocks call it. */
  label: string;
  hasSideEffects: boolean;
  /** Whether its arguments choose the model, so that a patch can choose another. */
  namesModel: boolean;
}

/** With nothing `served`, the call is to run, after any `patch` to its arguments. */
interface Decision {
  served?: Served;
  patch?: Patch;
  notes?: StepNotes;
}

let session: ForkSession | null | undefined;

/** Null unless `fork` or `replay` started this process. A plan that cannot be read throws: running live is not safe. */
export function activeFork(): ForkSession | null {
  const folder = session === undefined && process.env[FORK_VARIABLE];
  session ??= folder ? new ForkSession(folder) : null;
  return session;
}

/** Decides, inside the agent's process, which calls are served and which may run. */
class ForkSession {
  readonly root: string;
  private readonly files: ReturnType<typeof forkFiles>;
  private readonly plan: ForkPlan;
  private readonly patch: Patch;
  private readonly script: Script;
  private readonly forkStep: RunStep | undefined;
  private forked: Recording | undefined;
  private sameKey = false;

  constructor(folder: string) {
    this.files = forkFiles(folder);
    this.plan = JSON.parse(readFileSync(this.files.plan, "utf8"));
    const { root, patchFile, steps } = this.plan;
    this.root = root;
    this.patch = JSON.parse(patchFile ? readFileSync(patchFile, "utf8") : (process.env[PATCH_VARIABLE] ?? "{}"));
    this.forkStep = steps.find(({ role }) => role === "fork")?.step;
    this.script = new Script(steps, changesStep(this.patch), (call, due) => {
      const expected = due ? `The recording has ${describeStep(due.step)}` : "The recording has no more steps";
      return this.stop("diverged", `${expected}, but the agent ${call.describeAgainst(due?.step)}.`, due?.step);
    });
  }

  /** The first run of the recorded agent and task, in any process of the command, becomes the fork. */
  offer(recording: Recording): void {
    const { parent } = this.plan;
    const run = recording.header();
    const [now, then] = [runNotes(run), runNotes(parent)];
    const sameKey = now.hashed_with !== undefined && now.hashed_with === then.hashed_with;
    const isSame = sameKey
      ? now.digest === then.digest
      : run.agent_name === parent.agent_name && run.task === parent.task;
    if (!isSame || !createOnce(this.files.claim, run.run_id)) return;
    this.forked = recording;
    this.sameKey = sameKey;
  }

  lineageOf(recording: Recording): RunNotes | undefined {
    if (recording !== this.forked) return undefined;
    return { parent_run: this.plan.parent.run_id, from_step: this.forkStep?.step_id, patched: Object.keys(this.patch) };
  }

  async decide(recording: Recording | undefined, call: WrappedCall): Promise<Decision> {
    const { planned, turn } = this.take(recording, call) ?? {};
    // Always a pause, so that a call starts before those that it has just released.
    await (turn ? turn.then() : undefined);
    if (!planned) return {};
    const notes = { replays: planned.step.step_id };
    if (planned.role === "serve") return { served: this.fromRecording(planned) };
    if (planned.role === "enter") return { notes };
    createOnce(this.files.reached, "");
    const { result, error, value, model } = this.patch;
    if (model !== undefined && !call.namesModel) {
      this.stop(
        "blocked",
        "The model cannot be patched: the wrapped function's request does not name one.",
        planned.step,
      );
    }
    const given = call.type === "memory_read" && value !== undefined ? value : result;
    if (given === undefined && error === undefined) return { patch: this.patch, notes };
    const { executed_in, executed_as } = servedNotes(planned.step);
    return { served: { result: given, error, notes: { executed_in, executed_as, served: "patch" } }, notes };
  }

  /** For a call about to run: gives its mock if it has one, and ends the fork if it is not safe to run. */
  admit({ type, label, hasSideEffects, input }: WrappedCall): Served | undefined {
    const { mocks = {} } = this.patch;
    if (Object.hasOwn(mocks, label)) return { result: mocks[label], notes: { served: "mock" } };
    if (hasSideEffects && !this.plan.allow.includes(label)) {
      this.stop(
        "blocked",
        `${label} may have side effects, so it was not run. Pass --allow ${label}, mock it in the patch, or declare it read-only.`,
      );
    }
    const placeholder = type === "llm_call" ? undefined : this.plan.placeholders.find((text) => holds(input, text));
    if (placeholder) {
      this.stop(
        "blocked",
        `${label} was not run, because its input holds the placeholder ${placeholder}. Give the original under "values" in the patch, or mock the call.`,
      );
    }
    return undefined;
  }

  /** For a step that was noted after it happened, and so could be neither served nor held back. */
  observe(recording: Recording, call: RecordedCall): StepNotes | undefined {
    if (call.type === "tool_call" && !this.plan.allow.includes(call.name ?? "")) {
      const name = recording.protector.name(call.name);
      this.stop(
        "blocked",
        `${name} is not wrapped, so it has already run again. Wrap it with wrapTool, or pass --allow ${name}.`,
      );
    }
    const planned = this.take(recording, call)?.planned;
    if (planned?.role === "fork") {
      if (changesStep(this.patch))
        this.stop("blocked", `${describeStep(planned.step)} is not wrapped, so it cannot be patched.`, planned.step);
      createOnce(this.files.reached, "");
    }
    return planned && { replays: planned.step.step_id };
  }

  private take(recording: Recording | undefined, call: RecordedCall): ReturnType<Script["take"]> | undefined {
    if (this.script.isPastFork) return undefined;
    if (recording && recording === this.forked)
      return this.script.take(new CallMatcher(call, recording.protector, this.sameKey));
    if (existsSync(this.files.reached)) return undefined;
    const where = recording ? "in a run with another agent name or task" : "outside any run";
    return this.stop("diverged", `The agent made a ${call.type} ${where}, for which the recording has no result.`);
  }

  private fromRecording({ step, inner }: PlannedStep): Served {
    const supplied = withValues(step, this.patch.values);
    const notes = servedNotes(step);
    if (!this.sameKey) Object.assign(notes, { digest: undefined, masked: undefined });
    // A step noted by hand may have both an error and an output, but a call can only throw or return.
    return {
      result: resultOf(supplied),
      error: supplied.error || null,
      usage: step.usage,
      inner: { of: step, steps: inner },
      notes,
    };
  }

  /** Ends the process. An agent could catch an exception, and carry on with calls that are not wrapped. */
  private stop(reason: ForkStop["reason"], message: string, step?: RunStep): never {
    const stop: ForkStop = { reason, step_id: step?.step_id ?? null, message };
    createOnce(this.files.stop, JSON.stringify(stop));
    this.forked?.end("failed");
    process.exit(EXIT_STOPPED);
  }
}

/** False if the file was there already. */
function createOnce(path: string, content: string): boolean {
  try {
    writeFileSync(path, content, { flag: "wx" });
    return true;
  } catch (error) {
    if (systemCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Agents change the case of values, and put them in URLs. */
function holds(input: unknown, placeholder: string): boolean {
  const text = JSON.stringify(input).toLowerCase();
  const spellings = [JSON.stringify(placeholder).slice(1, -1), encodeURIComponent(placeholder.toWellFormed())];
  return spellings.some((spelling) => text.includes(spelling.toLowerCase()));
}
