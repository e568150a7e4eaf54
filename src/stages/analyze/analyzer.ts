import type { Advice, Detail, Finding } from "../../model/finding.js";
import type { Trace } from "../../model/trace.js";
import type { RowSet } from "../../sinks/store/batch.js";
import type { Database } from "../../sinks/store/database.js";
import type { Table } from "../../sinks/store/table.js";
import type { AnalyzerSettings } from "../../workspace/config.js";
import type { Workspace } from "../../workspace/workspace.js";

export type AnalyzerKey = keyof AnalyzerSettings;

/** What `advise` is told: the detail of one issue, or of a fix's largest issue with `sums` added up over all. */
export interface Case<D extends Detail> {
  agent: string;
  subject: string;
  issues: number;
  detail: D;
}

/**
 * Finds one kind of problem. `inTrace` and `judge` run in the workers, on facts alone. A missing fact means unknown,
 * and unknown never makes a finding.
 */
export interface Analyzer<Key extends AnalyzerKey = AnalyzerKey, D extends Detail = Detail, Row = never> {
  /** Its section of the config. With dashes, its name on the command line. */
  key: Key;
  kind: string;
  /** Adds to its settings whatever else its findings depend on, so that a change there reruns it. */
  resolve?(settings: AnalyzerSettings[Key], workspace: Pick<Workspace, "root" | "config">): AnalyzerSettings[Key];
  /** Looks at one trace. It may also add rows to its own `tables`, for its query. */
  inTrace?(trace: Trace, settings: AnalyzerSettings[Key], rows: RowSet): Finding<D>[];
  tables?: readonly Table[];
  acrossTraces?: {
    /**
     * SQL for rows with a `trace_id`: one query, or several that share the work. Each row reaches `judge` as JSON, with
     * the others of its trace, in any order.
     */
    query(settings: AnalyzerSettings[Key], db: Database): string | Promise<string[]>;
    judge(rows: Row[], settings: AnalyzerSettings[Key]): Finding<D>[];
  };
  advise(found: Case<D>): Advice;
}

/** The methods are bivariant, so any analyzer fits the registry. */
export type AnyAnalyzer = Analyzer<AnalyzerKey, Detail, unknown>;
