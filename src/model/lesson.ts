export interface LessonEvidence {
  source_run_id: string;
  source_step_id: string | null;
  failure_type: string;
  message: string;
  task: string | null;
  confidence: number;
  fixed_by_run_id: string | null;
  /** What that fork did differently. */
  cure: string | null;
}

export interface Lesson {
  experience_id: string;
  namespace: string;
  agent_name: string;
  /** `fix` once a fork has cured the failure. */
  type: "guardrail" | "fix";
  /** Addressed to the agent. */
  content: string;
  /** The failure type, and the tool or model concerned. */
  applies_to: string[];
  confidence: number;
  /** Oldest first. */
  evidence: LessonEvidence[];
  updated_at: string;
}
