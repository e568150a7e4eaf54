import { writeFileSync } from "node:fs";
import { attempt } from "./faults.js";
import { activeFork } from "./fork/session.js";
import { type Outcome, Recording, scope, textOf } from "./recording.js";
import { snapshot } from "./snapshot.js";
import type { RecordedStep } from "./types.js";
import {
  type Metadata,
  type Run,
  type RunStatus,
  SCHEMA_VERSION,
  type StepType,
  type TraceDocument,
  type TraceOptions,
} from "./types.js";

interface StepOptions {
  error?: string | Error | null;
  metadata?: Metadata;
}

/** One run of an agent. Its methods note calls that have already happened; a fork can serve only wrapped ones. */
export class RunRecorder {
  /** Set `cost_usd` or `metadata` here before the run ends. */
  readonly run: Run;
  /** As they were stored: redacted. */
  readonly steps: RecordedStep[];
  readonly #recording: Recording;

  constructor(options: TraceOptions) {
    this.#recording = new Recording(options, activeFork());
    this.run = this.#recording.run;
    this.steps = this.#recording.steps;
  }

  get runId(): string {
    return this.run.run_id;
  }

  /** Wrapped calls made by `work`, however deep in its async calls, are recorded in this run. */
  within<T>(work: () => T): T {
    return scope.run({ recording: this.#recording, stepId: null }, work);
  }

  llmCall(
    call: StepOptions & {
      provider: string;
      model: string;
      inputMessages?: unknown;
      outputMessage?: unknown;
      usage?: object | null;
    },
  ): RecordedStep {
    const input = { provider: call.provider, model: call.model, messages: call.inputMessages ?? null };
    return this.#note("llm_call", call.model, input, { ...call, output: call.outputMessage });
  }

  toolCall(
    call: StepOptions & {
      name: string;
      input?: unknown;
      output?: unknown;
      stateBefore?: unknown;
      stateAfter?: unknown;
    },
  ): RecordedStep {
    return this.#note("tool_call", call.name, call.input, call);
  }

  retrieval(call: StepOptions & { name: string; query?: unknown; results?: unknown }): RecordedStep {
    const output = { results: call.results ?? null };
    return this.#note("retrieval", call.name, { query: call.query ?? null }, { ...call, output });
  }

  memoryRead(call: StepOptions & { key: string; value?: unknown; name?: string }): RecordedStep {
    const output = { value: call.value ?? null };
    return this.#note("memory_read", call.name ?? call.key, { key: call.key }, { ...call, output });
  }

  memoryWrite(call: StepOptions & { key: string; value?: unknown; name?: string }): RecordedStep {
    return this.#note("memory_write", call.name ?? call.key, { key: call.key, value: call.value ?? null }, call);
  }

  end(status: RunStatus = "success"): void {
    this.#recording.end(status);
  }

  /** The redacted document. A run that is still going is ended as a success. */
  toJSON(): TraceDocument {
    if (this.run.status === "running") this.end();
    return { schema_version: SCHEMA_VERSION, run: this.#recording.header(), steps: this.steps };
  }

  write(path = "trace.json"): string {
    writeFileSync(path, JSON.stringify(this, null, 2));
    return path;
  }

  #note(type: StepType, name: string, input: unknown, outcome: Outcome & StepOptions): RecordedStep {
    const recording = this.#recording;
    const call = { type, name: textOf(name), input: snapshot(input), metadata: outcome.metadata };
    const notes = activeFork()?.observe(recording, call);
    return recording.finish(recording.begin(call), outcome, notes);
  }
}

/** Records `work` as one run, which fails if `work` throws. `out` names a file for a copy of the document. */
export async function trace<T>(
  options: TraceOptions & { out?: string },
  work: (trace: RunRecorder) => Promise<T> | T,
): Promise<{ runId: string; result: T; trace: RunRecorder }> {
  const run = new RunRecorder(options);
  try {
    const result = await run.within(() => work(run));
    run.end(run.run.status === "failed" ? "failed" : "success");
    return { runId: run.runId, result, trace: run };
  } catch (error) {
    run.end("failed");
    throw error;
  } finally {
    const { out } = options;
    if (out) attempt(`${out} could not be written`, () => run.write(out));
  }
}
