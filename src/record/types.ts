import type { StepType } from "../model/run-document.js";

export type { StepType };
export type RunStatus = "running" | "success" | "failed";
export type Metadata = Record<string, unknown>;

export const SCHEMA_VERSION = "0.1";

/** The fields of a step that hold payloads. */
export interface SensitiveFields {
  input?: unknown;
  output?: unknown;
  state_before?: unknown;
  state_after?: unknown;
}

export interface RecordedStep extends SensitiveFields {
  step_id: string;
  run_id: string;
  type: StepType;
  name?: string | null;
  error?: string | null;
  usage?: Metadata | null;
  parent_step_id?: string | null;
  timestamp?: string | null;
  metadata?: Metadata;
}

export interface Run {
  run_id: string;
  agent_name: string;
  task?: string | null;
  started_at?: string | null;
  ended_at?: string | null;
  status: RunStatus;
  cost_usd?: number | null;
  latency_ms?: number | null;
  metadata?: Metadata;
  schema_version?: string;
}

export interface TraceDocument {
  schema_version: string;
  run: Run;
  steps: RecordedStep[];
}

/** Gets a copy of a step's payloads, and returns what to keep. The built-in redaction then runs on that. */
export type RedactHook = (fields: SensitiveFields) => SensitiveFields;

export interface TraceOptions {
  agent: string;
  task?: string;
  redact?: RedactHook;
  metadata?: Metadata;
  /** The workspace to record into. Default: `AGENTPROF_ROOT`, else the current folder. */
  root?: string;
}

/** A line of a run file. The last `run` line counts. Steps are written as they end, and `n` is their starting order. */
export type RunFileLine = { run: Run } | { n: number; step: RecordedStep };
