export type { Mapping } from "./config/settings.js";
export type { ExtractResult } from "./features/lessons/extract.js";
export type { LlmClient, LlmDetector } from "./features/llm/detectors.js";
export { openAiClient } from "./features/llm/openai-client.js";
export type { Abortable } from "./model/abort.js";
export type { Baseline, BudgetResult, CheckResult, Diff } from "./model/baseline/baseline.js";
export { AgentProfError, type ErrorCode } from "./model/errors.js";
export type { Basis, Level } from "./model/finding.js";
export { IngestError, type IngestProgress, type IngestSummary } from "./model/ingest.js";
export type { Lesson } from "./model/lesson.js";
export type { Explanation } from "./model/report/explanation.js";
export type * from "./model/report/report.js";
export type { Diagnosis, RunFinding } from "./model/runs/diagnosis.js";
export type { RunDiff } from "./model/runs/diff.js";
export type { ForkResult } from "./model/runs/fork.js";
export type { ListedRun, ShownRun, ShownSpan } from "./model/runs/summary.js";
export {
  type AnalyzeResult,
  analyze,
  costLedger,
  type LedgerResult,
  type NormalizeResult,
  normalize,
} from "./operations/analysis.js";
export { type AnalyzeRunOptions, analyzeRun, llmPrompts } from "./operations/analyze-run.js";
export {
  type DiffOptions,
  deleteBaseline,
  diffBaselines,
  type ListedBaseline,
  listBaselines,
  type SaveBaselineOptions,
  saveBaseline,
} from "./operations/baselines.js";
export { type CheckOptions, check } from "./operations/check.js";
export { type DemoOptions, type DemoResult, demo } from "./operations/demo.js";
export { diffRuns } from "./operations/diff-runs.js";
export { extractExperience } from "./operations/experience.js";
export { explain } from "./operations/explain.js";
export { type ForkOptions, forkRun, type ReplayOptions, replayRun } from "./operations/fork.js";
export { ingest } from "./operations/ingest/ingest.js";
export type { IngestOptions } from "./operations/ingest/options.js";
export { forgetLesson, listMemory, searchMemory } from "./operations/memory.js";
export { type ProfileOptions, type ProfileResult, profile } from "./operations/profile.js";
export { type PullOptions, type PullResult, type PullSource, pull } from "./operations/pull.js";
export {
  type GeneratedReport,
  generateReport,
  type ListedReport,
  listReports,
  type ReportFormat,
  type ReportOptions,
  showReport,
} from "./operations/reports.js";
export { exportRun, type ImportOptions, importRuns, sanitize } from "./operations/run-files.js";
export { listRuns, runStats, showRun } from "./operations/runs.js";
export { type DoctorResult, doctor, type InitResult, init } from "./operations/setup.js";
export { exportSpeedscope } from "./operations/speedscope.js";
export { type Cell, type QueryResult, sql, streamSql } from "./operations/sql.js";
export { resetStore, type StoreStats, storeStats } from "./operations/store.js";
export { exportStore, type StoreExport } from "./operations/store-export.js";
export { type PruneOptions, type PruneResult, pruneStore } from "./operations/store-prune.js";
export { type TopOptions, type TopResult, top } from "./operations/top.js";
export { type TrustResult, trust } from "./operations/trust.js";
export { type WhatIfOptions, type WhatIfResult, whatIf } from "./operations/what-if.js";
export { Workspace, type WorkspaceOptions, withWorkspace } from "./operations/workspace/workspace.js";
export type { Dimension } from "./queries/dimensions.js";
export type { Filter } from "./queries/filter.js";
export type { ListOptions, RunStats } from "./queries/runs/list.js";
export type { Patch } from "./record/fork/patch.js";
export { recallLessons } from "./record/recall.js";
export { renderJunit } from "./sinks/export/junit.js";
export { diffHtml } from "./sinks/html/comparison/page.js";
export { checkMarkdown, diffMarkdown } from "./sinks/markdown/comparison.js";
export type { AnalyzerRequests, Config, ConfigOverrides } from "./stages/analyze/config.js";
export type { Detector, DetectorFinding, RunView, StepView } from "./stages/analyze/plugin-api.js";
