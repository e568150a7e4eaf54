import type { Setting, ValuesOf } from "../../config/setting.js";
import type { Advice, Detail, Finding } from "../../model/finding.js";
import type { Trace } from "../../model/trace.js";
import type { WorkingDatabase } from "../../sinks/store/database.js";
import type { RowSet } from "../../sinks/store/duckdb/batch.js";
import type { Table } from "../../sinks/store/duckdb/table.js";

export type AnalyzerOptions = Record<string, Setting<unknown>>;

export type NoOptions = Record<never, never>;

/** An analyzer's section of the config. */
export type SettingsOf<Options> = { enabled: boolean } & ValuesOf<Options>;

/**
 * `failure`: the run went wrong. `waste`: it paid for something needless. `saving`: it could have cost less, with nothing
 * having gone wrong. `custom`: a plugin's finding.
 */
export type Category = "failure" | "waste" | "saving" | "custom";

/** What `advise` is told: the detail of one issue, or of a fix's largest issue with `sums` added up over all. */
export interface Case<D extends Detail> {
  agent: string;
  subject: string;
  issues: number;
  detail: D;
}

/** What an analyzer's findings may depend on, beside its own options. */
export interface Surroundings {
  root: string;
  configured<Options>(other: { key: string; options: Options }): SettingsOf<Options>;
}

/** What the config, the CLI, the diagnosis, lessons and the docs know of an analyzer. */
export interface Declaration<Options> {
  /** One line for `--help` and the docs. */
  help: string;
  /** Keys of its config section, beside `enabled`. Each that is a number or a choice is also a flag. */
  options: Options;
  /** The rule that an agent should learn from a finding. It names tools and keys, and never quotes a result. */
  lesson?(subject: string, evidence: Record<string, unknown>): string;
  /** In a diagnosis, a finding of that kind on the same steps shows this one as its evidence. Both stay stored. */
  foldsInto?: string;
  /** The kinds that this one is a consequence of, where they have a step in common. The nearest cause comes first. */
  followsFrom?: readonly string[];
}

/**
 * Finds one kind of problem. `inTrace` and `judge` run in the workers, on facts alone. A missing fact means unknown,
 * and unknown never makes a finding.
 */
export interface Analyzer<Key extends string, Options, D extends Detail = Detail, Row = never, Needs = unknown>
  extends Declaration<Options> {
  /** Its section of the config. With dashes, its name on the command line. */
  key: Key;
  kind: string;
  category: Category;
  /** For a failure: what it means, as told to a model that is asked to look for it. */
  meaning?: string;
  /** Its claims price tokens differently rather than remove them, so they shrink with what others claim of the call. */
  reprices?: boolean;
  /** Whatever else its findings depend on. This is added to its settings, so a change there reruns it. */
  needs?(settings: SettingsOf<Options>, surroundings: Surroundings): Needs;
  /** Whether steps must carry their previews. Only users' own detectors read them; ours reason from facts. */
  readsPreviews?(settings: SettingsOf<Options>): boolean;
  /** Runs in each worker before `inTrace`. */
  prepare?(settings: SettingsOf<Options> & Needs): Promise<void>;
  /** Looks at one trace. It may also add rows to its own `tables`, for its query. */
  inTrace?(trace: Trace, settings: SettingsOf<Options> & Needs, rows: RowSet): Finding<D>[];
  /** The store creates these, and keeps them in step with the traces. Each needs a `trace_id` column. */
  tables?: readonly Table[];
  acrossTraces?: {
    /**
     * SQL for rows with a `trace_id`: one query, or several that share the work. Each row reaches `judge` as JSON, with
     * the others of its trace, in any order.
     */
    query(settings: SettingsOf<Options> & Needs, db: WorkingDatabase): string | Promise<string[]>;
    judge(rows: Row[], settings: SettingsOf<Options> & Needs): Finding<D>[];
  };
  advise(found: Case<D>): Advice;
}

/** The methods are bivariant, so any analyzer fits. */
export type AnyAnalyzer = Omit<Analyzer<string, NoOptions, Detail, unknown>, "options"> & { options: AnalyzerOptions };
