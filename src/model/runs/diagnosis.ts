import type { Basis, Level } from "../finding.js";
import type { Usd } from "../report/report.js";

/** The first seven keys are Agent Replay's. */
export interface RunFinding {
  failure_type: string;
  detector: string;
  message: string;
  step_id: string | null;
  evidence: Record<string, unknown>;
  confidence: number;
  severity: Level;
  /** Every step involved. */
  step_ids: string[];
  /** For a transcript, the message that holds the step. */
  message_index: number | null;
  /** The failure type and step of the finding that this one follows from. */
  caused_by: { failure_type: string; step_id: string | null } | null;
  recommendation: string | null;
  issue_id: string | null;
  basis: Basis | null;
  claimed_cost_usd: Usd;
  potential_savings_usd: Usd;
}

export interface Diagnosis {
  run_id: string;
  /** The run ended without an error and no known pattern was found. It may still have been wrong. */
  success: boolean;
  failure_types: string[];
  severity: Level;
  /** Replay from before this step. */
  suggested_replay_step: string | null;
  confidence: number;
  /** Ranked, with each consequence after its cause. */
  findings: RunFinding[];
  root_cause: RunFinding | null;
  /** What the run could have spent less on, with nothing having gone wrong. */
  waste: RunFinding[];
  status: "ok" | "error" | "unknown";
  warnings: string[];
}

export interface NamedFinding extends RunFinding {
  /** The tool, retriever or key concerned. Empty for a model call, whose name may be just its model's. */
  subject: string;
}
