export { AgentProfError, type ErrorCode } from "./model/errors.js";
export type { Basis, Level } from "./model/finding.js";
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
export { diffRuns, type RunDiff } from "./operations/diff-runs.js";
export { type ExtractResult, extractExperience } from "./operations/experience.js";
export { type Explanation, explain } from "./operations/explain.js";
export { type ForkOptions, type ForkResult, forkRun, type ReplayOptions, replayRun } from "./operations/fork.js";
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
export {
  type ListedRun,
  type ListOptions,
  listRuns,
  type RunStats,
  runStats,
  type ShownRun,
  type ShownSpan,
  showRun,
} from "./operations/runs.js";
export { type DoctorResult, doctor, type InitResult, init } from "./operations/setup.js";
export { exportSpeedscope } from "./operations/speedscope.js";
export { type Cell, type QueryResult, sql, streamSql } from "./operations/sql.js";
export { resetStore, type StoreStats, storeStats } from "./operations/store.js";
export { exportStore, type StoreExport } from "./operations/store-export.js";
export { type PruneOptions, type PruneResult, pruneStore } from "./operations/store-prune.js";
export { type TopOptions, type TopResult, top } from "./operations/top.js";
export { type WhatIfOptions, type WhatIfResult, whatIf } from "./operations/what-if.js";
export type { Patch } from "./record/fork/patch.js";
export { recallLessons } from "./record/recall.js";
export { checkMarkdown, diffMarkdown } from "./sinks/diff/markdown.js";
export { diffHtml } from "./sinks/diff/page.js";
export { renderJunit } from "./sinks/junit.js";
export type { Detector, DetectorFinding, RunView, StepView } from "./stages/analyze/plugin-api.js";
export type { Requests as AnalyzerRequests } from "./stages/analyze/refresh.js";
export type { Baseline, BudgetResult, CheckResult, Diff } from "./stages/baseline/model.js";
export type { Lesson } from "./stages/experience/lesson.js";
export {
  IngestError,
  type IngestOptions,
  type IngestProgress,
  type IngestSummary,
  ingest,
} from "./stages/ingest/ingest.js";
export type { Dimension } from "./stages/query/dimensions.js";
export type { Filter } from "./stages/query/scope.js";
export type * from "./stages/report/model.js";
export type { Diagnosis, RunFinding } from "./stages/runs/diagnosis.js";
export type { LlmClient, LlmDetector } from "./stages/runs/llm.js";
export { openAiClient } from "./stages/runs/openai-client.js";
export type { Config, Overrides as ConfigOverrides } from "./workspace/config.js";
export type { Mapping } from "./workspace/sections/sources.js";
export { Workspace, type WorkspaceOptions, withWorkspace } from "./workspace/workspace.js";
