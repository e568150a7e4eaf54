import type { RunDiff } from "./diff.js";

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

export interface ForkStop {
  /** `diverged`: the agent left the recording before the fork point. `blocked`: a call was not safe to run. */
  reason: "diverged" | "blocked";
  /** The recorded step that was due, if any. */
  step_id: string | null;
  message: string;
}

export interface RedactedValue {
  /** The key under which a patch's `values` can give the original. */
  at: string;
  placeholders: string[];
}
