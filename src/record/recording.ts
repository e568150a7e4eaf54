import { AsyncLocalStorage } from "node:async_hooks";
import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { dataPaths } from "../config/paths.js";
import { errorMessage } from "../model/errors.js";
import { isObject } from "../model/json.js";
import type { RunNotes, StepNotes } from "../model/run-notes.js";
import { toText } from "../payload/values.js";
import { attempt } from "./faults.js";
import { loadPolicy } from "./policy.js";
import { snapshot, snapshotObject } from "./snapshot.js";
import { StepProtector } from "./step-protector.js";
import type { RecordedStep } from "./types.js";
import {
  type Run,
  type RunFileLine,
  type RunStatus,
  SCHEMA_VERSION,
  type StepType,
  type TraceOptions,
} from "./types.js";

/** A call as it starts. */
export interface RecordedCall {
  type: StepType;
  name: string | null;
  /** A snapshot. */
  input: unknown;
  metadata?: unknown;
}

export interface OpenStep extends RecordedCall {
  n: number;
  id: string;
  parentId: string | null;
  /** Microseconds since 1970. */
  start: number;
}

export interface Outcome {
  output?: unknown;
  error?: unknown;
  usage?: unknown;
  stateBefore?: unknown;
  stateAfter?: unknown;
}

/** The run, and the wrapped call within it, that the current async work belongs to. */
export const scope = new AsyncLocalStorage<{ recording: Recording; stepId: string | null }>();

export function workspaceRoot(root?: string): string {
  return resolve(root ?? (process.env.AGENTPROF_ROOT || "."));
}

export function textOf(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  return value instanceof Error ? errorMessage(value) || value.name : toText(snapshot(value));
}

/** Steps often take less than a millisecond, and analyzers must see whether they overlap. */
function isoMicros(micros: number): string {
  return `${new Date(Math.floor(micros / 1000)).toISOString().slice(0, -1)}${String(micros % 1000).padStart(3, "0")}Z`;
}

/** A fork or replay that started this process, and that may take a run for its own. */
export interface RunClaimer {
  readonly root: string;
  offer(recording: Recording): void;
  lineageOf(recording: Recording): RunNotes | undefined;
}

/** One run being written to its own file, so that processes need no lock. */
export class Recording {
  readonly run: Run;
  /** Finished steps, in the order in which they started. */
  readonly steps: RecordedStep[] = [];
  readonly protector: StepProtector;
  private readonly numbers: number[] = [];
  private readonly path: string;
  private readonly clockOffset = Date.now() - performance.now();
  private readonly started = this.now();
  private count = 0;
  private mayBeTorn = false;

  constructor(
    { agent, task, metadata, redact, root }: TraceOptions,
    private readonly fork: RunClaimer | null,
  ) {
    const folder = fork?.root ?? workspaceRoot(root);
    this.run = {
      run_id: `run_${randomBytes(6).toString("hex")}`,
      agent_name: textOf(agent) || "agent",
      task: textOf(task),
      started_at: isoMicros(this.started),
      status: "running",
      metadata: snapshotObject(metadata),
      schema_version: SCHEMA_VERSION,
    };
    this.path = join(dataPaths(folder).runs, `${this.run.run_id}.jsonl`);
    this.protector = new StepProtector(loadPolicy(folder), redact, this.run.metadata ?? {});
    fork?.offer(this);
    this.append(() => ({ run: this.header() }));
  }

  header(): Run {
    return this.protector.run(this.run, this.fork?.lineageOf(this));
  }

  begin({ type, name, input, metadata }: RecordedCall, parentId = this.enclosingStep()): OpenStep {
    const n = ++this.count;
    return { type, name, input, metadata, n, id: `${type}_${n}`, parentId, start: this.now() };
  }

  elapsedMs({ start }: OpenStep): number {
    return (this.now() - start) / 1000;
  }

  /** Redacts the step and writes it. `notes` may replace the digest; its masks replace those at the same places. */
  finish(open: OpenStep, outcome: Outcome, notes: StepNotes = {}): RecordedStep {
    const step: RecordedStep = { step_id: open.id, run_id: this.run.run_id, type: open.type };
    this.append(() => ({ n: open.n, step: Object.assign(step, this.protect(open, outcome, notes)) }));
    const place = this.numbers.findLastIndex((n) => n < open.n) + 1;
    this.numbers.splice(place, 0, open.n);
    this.steps.splice(place, 0, step);
    return step;
  }

  end(status: RunStatus): void {
    const now = this.now();
    Object.assign(this.run, { status, ended_at: isoMicros(now), latency_ms: Math.round((now - this.started) / 1000) });
    this.append(() => ({ run: this.header() }));
  }

  private protect(
    { type, name, input, metadata, parentId, start }: OpenStep,
    outcome: Outcome,
    notes: StepNotes,
  ): Partial<RecordedStep> {
    const { protector } = this;
    const { safe, masked } = protector.bodies({
      input,
      output: snapshot(outcome.output),
      state_before: snapshot(outcome.stateBefore),
      state_after: snapshot(outcome.stateAfter),
    });
    const places = new Map([...masked, ...(notes.masked ?? [])].map((entry) => [entry.pointer, entry]));
    const agentprof: StepNotes = {
      ...notes,
      digest: notes.digest ?? protector.digest(type, name, input),
      masked: places.size > 0 ? [...places.values()] : undefined,
      thrown: notes.thrown && protector.errorProperties(notes.thrown),
    };
    return {
      name: protector.name(name),
      ...safe,
      error: protector.prose(textOf(outcome.error)),
      usage: protector.usage(snapshot(outcome.usage)),
      parent_step_id: parentId,
      timestamp: isoMicros(start),
      metadata: { ...(isObject(metadata) && protector.metadata(snapshotObject(metadata))), agentprof },
    };
  }

  private enclosingStep(): string | null {
    const current = scope.getStore();
    return current?.recording === this ? current.stepId : null;
  }

  private now(): number {
    return Math.round((this.clockOffset + performance.now()) * 1000);
  }

  /** One unbuffered write for each line: once it returns, the step outlives the process. */
  private append(line: () => RunFileLine): void {
    attempt("Part of a run could not be recorded", () => {
      const text = `${this.mayBeTorn ? "\n" : ""}${JSON.stringify(line())}\n`;
      this.mayBeTorn = true;
      appendFileSync(this.path, text, { mode: 0o600 });
      this.mayBeTorn = false;
    });
  }
}
