import { hash } from "node:crypto";
import { AgentProfError } from "../../model/errors.js";
import { MEGABYTE } from "../../model/limits.js";
import type { Store } from "../../sinks/store/store.js";
import type { IngestTask } from "../../workers/messages.js";
import { ensureHashKey, keyCheck } from "../../workspace/hash-key.js";
import { protectionFor } from "../../workspace/protection.js";
import type { Workspace } from "../../workspace/workspace.js";
import { chooseFormats, Formats } from "../decode/index.js";
import { isStoreExport, mergeStoreExport } from "../merge/index.js";
import { listInputs } from "../read/inputs.js";
import { recycle } from "../read/spare-buffers.js";
import { feed, type Reading, type Step } from "./feed.js";
import { Journal } from "./journal.js";
import { Outcomes } from "./outcomes.js";
import { notePending, reconcile } from "./reconcile.js";

export interface IngestOptions {
  /** Count bad records and go on, instead of refusing their file. */
  skipInvalid?: boolean;
  /** Keep whole payloads, redacted. */
  keepBodies?: boolean;
  /** Read files even if they have not changed. */
  reread?: boolean;
  /** Refuse a file that has a recorded run whose id is taken, instead of replacing that run. */
  refuseKnownRuns?: boolean;
  /** Read every file as this source, or with the mapping of this name, instead of telling it from the content. */
  source?: string;
  onProgress?: (progress: IngestProgress) => void;
  /** What the path `-` reads. Default: standard input. */
  stdin?: AsyncIterable<Uint8Array | string>;
  /** What to call that stream in messages and in the store. */
  stdinName?: string;
  /** How much input goes to a worker at once. It changes speed and memory, never results. */
  chunkBytes?: number;
}

export interface IngestProgress {
  bytes: number;
  /** Null when reading a pipe. */
  totalBytes: number | null;
  spans: number;
}

export interface IngestSummary {
  /** Distinct spans in the files read. */
  span_count: number;
  /** Span records in those files, counting duplicates. */
  row_count: number;
  /** Recorded runs. */
  run_count: number;
  /** Trace and score records. */
  other_count: number;
  invalid_count: number;
  /** Last lines of logs that are still being written. The next run reads them. */
  unfinished_count: number;
  file_count: number;
  unchanged_file_count: number;
  /** Files in a folder that are not exports. */
  ignored_file_count: number;
  /** Files that an interrupted run had begun. */
  resumed_file_count: number;
  bytes: number;
  seconds: number;
  warnings: string[];
}

/** One or more files were refused. The others are stored, and `summary` counts them. */
export class IngestError extends AgentProfError {
  constructor(
    readonly refusals: readonly string[],
    readonly summary: IngestSummary,
  ) {
    const shown =
      refusals.length > 10 ? [...refusals.slice(0, 10), `And ${refusals.length - 10} more files.`] : refusals;
    const kept = summary.file_count > 0 ? " The other files were." : "";
    super(
      "input",
      `${shown.join("\n")}\nNothing from ${refusals.length > 1 ? "these files" : "this file"} was stored.${kept}`,
    );
  }
}

const CHUNK_BYTES = 2 * MEGABYTE;
const MAX_STEPS_PER_TASK = 512;
/** At most this much input is read again after a crash. A commit writes its last, partial row group twice. */
const COMMIT_BYTES = 512 * MEGABYTE;
/** Raise this when the same file would give different rows, so that unchanged files are read again. */
const READER_VERSION = 1;

/** Streams files, folders and pipes into the store. Each file is stored whole or not at all. */
export async function ingest(
  workspace: Workspace,
  paths: readonly string[],
  options: IngestOptions = {},
): Promise<IngestSummary> {
  const started = performance.now();
  const { skipInvalid = false, keepBodies = false, chunkBytes = CHUNK_BYTES } = options;
  const { privacy } = workspace.config;
  const choice = chooseFormats(options.source, workspace.config.sources.mappings);
  const { inputs, bundles } = listInputs(paths, {
    cwd: workspace.root,
    storePath: workspace.storePath,
    stdinName: options.stdinName,
    isBundle: isStoreExport,
  });
  const merged = await mergeExports(workspace, bundles);
  const pool = await workspace.pool();
  pool.warmUp("ingest", inputs.reduce((sum, { file }) => sum + (file?.size ?? 1), 0) / chunkBytes);
  const store = await workspace.store("write", { create: true });
  const key = await ensureHashKey(workspace, store);

  const protection = protectionFor(workspace, keepBodies);
  const fingerprint = hash("sha256", JSON.stringify([READER_VERSION, protection, choice])).slice(0, 16);
  const journal = await Journal.load(store, fingerprint, `${chunkBytes} ${skipInvalid}`);
  const readings = inputs
    .map((input): Reading => {
      const row = journal.begin(input, options.reread);
      return { input, row, isParquet: false, stopped: false, chunksSent: row.chunks };
    })
    .filter(({ row }) => !row.complete);
  const resumed = readings.filter(({ chunksSent }) => chunksSent > 0).length;
  const outcomes = new Outcomes(journal, store.db, skipInvalid, options.refuseKnownRuns);
  const sizes = readings.map(({ input }) => input.file?.size ?? Number.NaN);
  const totalBytes = sizes.reduce((sum, size) => sum + size, 0);
  const progress: IngestProgress = { bytes: 0, totalBytes: Number.isNaN(totalBytes) ? null : totalBytes, spans: 0 };

  const steps = feed(readings, {
    chunkBytes,
    dialect: new Formats(choice),
    stdin: () => options.stdin ?? process.stdin,
    openDatabase: async () => {
      const { Database } = await import("../../sinks/store/database.js");
      // With nowhere to spill, unprotected rows cannot reach the disk.
      return Database.inMemory({
        ...workspace.databaseOptions,
        memoryMegabytes: 16 * workspace.memory,
        // One thread feeds about four workers, and each holds some 100 MB of rows.
        threads: Math.ceil(workspace.workers / 4),
        spillFolder: "",
      });
    },
  });
  const jobs = intoJobs(steps, chunkBytes, { type: "ingest", settings: { ...protection, key }, choice, skipInvalid });

  await store.db.transaction(async () => {
    await store.setState("key_check", keyCheck(key));
    let uncommitted = 0;
    for await (const [job, result] of pool.map(jobs)) {
      result.spent.forEach(recycle);
      await store.db.append(result.batches);
      const pieces = result.pieces.values();
      for (const step of job.steps) {
        if (step.chunk) outcomes.add(step.reading, pieces.next().value as (typeof result.pieces)[number]);
        else await outcomes.end(step.reading, step.fault);
        progress.bytes += step.bytes;
      }
      for (const { spans } of result.pieces) progress.spans += spans;
      uncommitted += job.bytes;
      if (uncommitted >= (COMMIT_BYTES / CHUNK_BYTES) * chunkBytes) {
        await journal.write();
        await notePending(store, outcomes.sources);
        await store.db.commitSoFar();
        uncommitted = 0;
      }
      options.onProgress?.({ ...progress });
    }
    await journal.write();
    await reconcile(store, outcomes.sources);
    await journal.tidyBodies(keepBodies || privacy.store_raw_io);
  });
  if (await store.getState<boolean>("needs_compaction")) {
    await store.compact();
    await store.setState("needs_compaction", false);
  }

  const { totals, warnings, errors } = outcomes;
  const unchanged = inputs.length - readings.length + merged.unchanged;
  totals.files += merged.files;
  totals.spans += merged.spans;
  if (errors.length === 0 && totals.files + unchanged === 0) {
    throw new AgentProfError("input", [...warnings, `No trace export was found in ${paths.join(", ")}.`].join("\n"));
  }
  if (errors.length === 0 && totals.files > 0 && totals.spans === 0 && unchanged === 0)
    warnings.push(noSpans(totals.others));
  const summary: IngestSummary = {
    span_count: merged.spans + (await countDistinctSpans(store, readings)),
    row_count: totals.spans,
    run_count: totals.runs,
    other_count: totals.others,
    invalid_count: totals.invalid,
    unfinished_count: totals.unfinished,
    file_count: totals.files,
    unchanged_file_count: unchanged,
    ignored_file_count: totals.ignored,
    resumed_file_count: resumed,
    bytes: progress.bytes + merged.bytes,
    seconds: (performance.now() - started) / 1000,
    warnings,
  };
  workspace.logger.debug({ ...summary, warnings: warnings.length }, "ingest finished");
  if (errors.length > 0) throw new IngestError(errors, summary);
  return summary;
}

/** Each exported store counts as one file. */
async function mergeExports(
  workspace: Workspace,
  folders: readonly string[],
): Promise<Record<"files" | "unchanged" | "spans" | "bytes", number>> {
  const totals = { files: 0, unchanged: 0, spans: 0, bytes: 0 };
  for (const folder of folders) {
    const { spans, bytes, unchanged } = await mergeStoreExport(workspace, folder);
    totals[unchanged ? "unchanged" : "files"]++;
    totals.spans += spans;
    totals.bytes += bytes;
  }
  return totals;
}

function noSpans(otherRecords: number): string {
  return otherRecords > 0
    ? "The input has traces or scores but no observations, which hold the calls and their cost. Export the observations table too."
    : "The input has no observations.";
}

/** Groups the chunks of small files, so that no file pays for a task of its own. */
async function* intoJobs(
  steps: AsyncIterable<Step>,
  chunkBytes: number,
  common: Omit<IngestTask, "pieces">,
): AsyncGenerator<{ task: IngestTask; steps: Step[]; bytes: number }> {
  let job = { task: { ...common, pieces: [] } as IngestTask, steps: [] as Step[], bytes: 0 };
  for await (const step of steps) {
    job.steps.push(step);
    if (step.chunk) {
      job.task.pieces.push({ importId: step.reading.row.import_id, chunk: step.chunk });
      job.bytes += step.chunk.bytes.length;
    }
    if (job.bytes < chunkBytes * 0.75 && job.steps.length < MAX_STEPS_PER_TASK) continue;
    yield job;
    job = { task: { ...common, pieces: [] }, steps: [], bytes: 0 };
  }
  if (job.steps.length > 0) yield job;
}

async function countDistinctSpans({ db }: Store, readings: readonly Reading[]): Promise<number> {
  const ids = readings.filter(({ row }) => row.complete && row.span_rows > 0).map(({ row }) => row.import_id);
  if (ids.length === 0) return 0;
  const { spans } = await db.one<{ spans: number }>(`
    SELECT count(*) AS spans FROM (
      SELECT DISTINCT hash(trace_id, span_id) FROM imported_spans WHERE import_id IN (SELECT unnest([${ids}])))`);
  return spans;
}
