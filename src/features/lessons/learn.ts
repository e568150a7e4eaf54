import { hash } from "node:crypto";
import type { Lesson, LessonEvidence } from "../../model/lesson.js";
import type { RunDocument } from "../../model/run-document.js";
import { runNotes, stepNotes } from "../../model/run-notes.js";
import type { NamedFinding } from "../../model/runs/diagnosis.js";
import { among } from "../run-diff/compare-findings.js";
import { describeCure, failedRunRule, ruleFor } from "./wording.js";

export interface StudiedRun {
  document: RunDocument;
  findings: NamedFinding[];
}

/** One run's case for a rule. */
export interface Observation {
  agent: string;
  rule: string;
  tags: string[];
  evidence: LessonEvidence;
}

const MAX_EVIDENCE = 20;
const MAX_TASK_CHARS = 300;
const FAILED_RUN = "failed_run";
/** A failed run with no finding says only that something went wrong. */
const FAILED_RUN_CONFIDENCE = 0.4;
const MAX_CONFIDENCE = 0.99;

/** `forks` are the run's own, newest first. A cure ended ok, without the finding and without a new one. */
export function observe({ document, findings }: StudiedRun, forks: readonly StudiedRun[]): Observation[] {
  const { run, steps } = document;
  const cures = forks.flatMap((fork) => {
    const step = steps.find(({ step_id }) => step_id === runNotes(fork.document.run).from_step);
    const retried = fork.document.steps.find((each) => stepNotes(each).replays === step?.step_id);
    const isSound = fork.document.run.status === "success" && fork.findings.every(among(findings));
    return step && retried && isSound ? [{ ...fork, step, retried, stillHas: among(fork.findings) }] : [];
  });
  const observation = (
    rule: string,
    subject: string,
    found: Pick<NamedFinding, "failure_type" | "step_id" | "message" | "confidence">,
    cure?: (typeof cures)[number],
  ): Observation => ({
    agent: run.agent_name,
    rule,
    tags: [found.failure_type, subject].filter(Boolean),
    evidence: {
      source_run_id: run.run_id,
      source_step_id: found.step_id,
      failure_type: found.failure_type,
      message: found.message,
      task: typeof run.task === "string" ? run.task.slice(0, MAX_TASK_CHARS) : null,
      confidence: found.confidence,
      fixed_by_run_id: cure?.document.run.run_id ?? null,
      cure: cure ? describeCure(cure.step, cure.retried, runNotes(cure.document.run).patched) : null,
    },
  });
  const [cure] = cures;
  if (findings.length === 0 && run.status === "failed" && cure) {
    const { step } = cure;
    const message = "The run failed, with no known pattern.";
    const found = { failure_type: FAILED_RUN, step_id: step.step_id, message, confidence: FAILED_RUN_CONFIDENCE };
    return [observation(failedRunRule(step), step.name ?? "", found, cure)];
  }
  return findings.map((finding) =>
    observation(
      ruleFor(finding),
      finding.subject,
      finding,
      cures.find((fork) => !fork.stillHas(finding)),
    ),
  );
}

/** The same rule for the same agent is one lesson, however many runs teach it. */
export function lessonId(namespace: string, { agent, rule }: Observation): string {
  return `exp_${hash("sha256", JSON.stringify([namespace, agent, rule])).slice(0, 12)}`;
}

/** Adds an observation to what is known. Seeing the same step again adds nothing, and never loses its cure. */
export function mergeLesson(known: Lesson | undefined, namespace: string, observation: Observation): Lesson {
  const fresh = observation.evidence;
  const isSameCase = (item: LessonEvidence): boolean =>
    item.source_run_id === fresh.source_run_id &&
    item.source_step_id === fresh.source_step_id &&
    item.failure_type === fresh.failure_type;
  const earlier = known?.evidence ?? [];
  const all = earlier.some(isSameCase)
    ? earlier.map((item) => (isSameCase(item) && (fresh.cure || !item.cure) ? fresh : item))
    : [...earlier, fresh];
  const cured = all.findLast(({ cure }) => cure);
  const evidence = all.filter((item, index) => item === cured || index >= all.length - MAX_EVIDENCE);
  return {
    experience_id: lessonId(namespace, observation),
    namespace,
    agent_name: observation.agent,
    type: cured ? "fix" : "guardrail",
    content: cured ? `${observation.rule} What worked: ${cured.cure}.` : observation.rule,
    applies_to: [...new Set([...(known?.applies_to ?? []), ...observation.tags])],
    confidence: confidenceOf(evidence),
    evidence,
    updated_at: new Date().toISOString(),
  };
}

/** The surest finding's confidence, with the doubt halved by a cure, and divided by the number of runs. A rank, not a probability. */
function confidenceOf(evidence: readonly LessonEvidence[]): number {
  const runs = new Set(evidence.map(({ source_run_id }) => source_run_id)).size;
  const doubt = (1 - Math.max(...evidence.map(({ confidence }) => confidence))) / runs;
  return Math.min(MAX_CONFIDENCE, Number((1 - (evidence.some(({ cure }) => cure) ? doubt / 2 : doubt)).toFixed(2)));
}
