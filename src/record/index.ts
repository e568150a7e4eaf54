// `agentprof/record`. Nothing reachable from here may import a third-party module.

export type { Lesson, LessonEvidence } from "../model/lesson.js";
export { type Recalled, type RecallOptions, recallLessons } from "./recall.js";
export { DEFAULT_SECRET_PATTERNS, scrub } from "./scrub.js";
export { RunRecorder as Trace, trace } from "./trace.js";
export {
  type RecordedStep as Step,
  type RedactHook,
  type Run,
  type RunStatus,
  SCHEMA_VERSION,
  type SensitiveFields,
  type StepType,
  type TraceDocument,
  type TraceOptions,
} from "./types.js";
export {
  type MemoryOptions,
  type ModelOptions,
  type ToolOptions,
  type WrapOptions,
  type Wrapped,
  wrapMemoryRead,
  wrapMemoryWrite,
  wrapModel,
  wrapRetrieval,
  wrapTool,
} from "./wrappers.js";
