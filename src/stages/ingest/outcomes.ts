import { type InputFault, Truncated, UnknownShape } from "../../model/errors.js";
import { formatCount, plural } from "../../model/format.js";
import { MAX_SPANS_PER_TRACE } from "../../model/limits.js";
import { getOrAdd } from "../../model/memo.js";
import type { Database } from "../../sinks/store/database.js";
import type { PieceResult, RecordFault } from "../../workers/messages.js";
import { Unfinished } from "../read/chunk.js";
import type { Reading } from "./feed.js";
import type { Journal } from "./journal.js";

/** Langfuse's UI export stops here without a word. */
export const EXPORT_ROW_LIMIT = 1_500_000;

const DATA_FILE = /\.(jsonl?|ndjson|csv|tsv|parquet|gz|zst|pb|binpb)$/i;

/** Phoenix's client stops here unless it is given a limit. */
const PHOENIX_ROW_LIMIT = 1000;

type Fault = Omit<RecordFault, "position"> & Partial<Pick<RecordFault, "position">>;

/** What the chunks of one file have shown so far. */
interface FileState {
  recognised: number;
  firstFault: Fault | null;
  unfinished: Fault | null;
  /** It is a log that its writer appends to. */
  isLive: boolean;
  source: string | null;
}

/** Decides, file by file, whether what was read is kept, refused, or was never an export. */
export class Outcomes {
  readonly errors: string[] = [];
  readonly warnings: string[] = [];
  readonly totals = { files: 0, ignored: 0, spans: 0, runs: 0, others: 0, invalid: 0, unfinished: 0 };
  /** The sources met so far. */
  readonly sources = new Set<string>();
  private readonly open = new Map<Reading, FileState>();

  constructor(
    private readonly journal: Journal,
    private readonly db: Database,
    private readonly skipInvalid: boolean,
    private readonly refuseKnownRuns = false,
  ) {}

  add(reading: Reading, piece: PieceResult): void {
    const { row } = reading;
    const state = this.stateOf(reading);
    this.journal.advance(row);
    if (reading.stopped) return;
    row.span_rows += piece.spans;
    row.run_rows += piece.runs;
    row.other_rows += piece.others;
    row.invalid_rows += piece.invalid;
    row.warning ??= piece.warning;
    state.recognised += piece.recognised;
    state.firstFault ??= piece.firstFault;
    state.unfinished ??= piece.unfinished;
    state.isLive ||= piece.isLive;
    state.source ??= piece.sources[0] ?? null;
    for (const source of piece.sources) this.sources.add(source);
    // A run that resumed past this line would not know of it.
    if (piece.unfinished) row.cutting = "refused";
    if (piece.firstFault && !this.skipInvalid) {
      reading.stopped = true;
      // If a commit and a crash came before the file's end, the next run must not resume past the bad record.
      row.cutting = "refused";
    }
  }

  async end(reading: Reading, cutFault: InputFault | null): Promise<void> {
    const { row, input } = reading;
    const state = this.stateOf(reading);
    this.open.delete(reading);
    const stated = cutFault && {
      cause: cutFault.message,
      position: cutFault.position,
      unknownShape: cutFault instanceof UnknownShape,
    };
    const isGrowing = state.isLive && (cutFault ? cutFault instanceof Unfinished : state.unfinished !== null);
    const ending = isGrowing ? null : (stated ?? state.unfinished);
    const canSkip = this.skipInvalid && state.recognised > 0;
    const fatal = canSkip ? (cutFault instanceof Truncated ? null : stated) : (state.firstFault ?? ending);
    const refusal = fatal ?? (await this.oversizedTrace(reading)) ?? (await this.knownRun(reading));

    if (refusal) {
      this.journal.drop(row);
      // A text file may open like JSON, and a binary one like protobuf.
      const isOther =
        refusal.unknownShape || (refusal.position !== undefined && !DATA_FILE.test(input.label) && !reading.isParquet);
      const isStray = input.found && isOther && state.recognised === 0;
      if (!isStray) this.errors.push(describeFault(reading, refusal));
      else if (DATA_FILE.test(input.label)) this.warnings.push(`Skipped ${describeFault(reading, refusal)}`);
      this.totals.ignored += Number(isStray);
      return;
    }
    if (ending) row.invalid_rows++;
    this.journal.complete(row);
    this.totals.files++;
    this.totals.spans += row.span_rows;
    this.totals.runs += row.run_rows;
    this.totals.others += row.other_rows;
    this.totals.invalid += row.invalid_rows;
    if (
      row.span_rows + row.invalid_rows === EXPORT_ROW_LIMIT ||
      (row.span_rows === 0 && row.other_rows === EXPORT_ROW_LIMIT)
    ) {
      row.warning = `has exactly ${formatCount(EXPORT_ROW_LIMIT)} rows, where Langfuse cuts an export; export shorter periods`;
    }
    if (state.source === "phoenix" && row.span_rows === PHOENIX_ROW_LIMIT && input.file) {
      row.warning = `has exactly ${formatCount(PHOENIX_ROW_LIMIT)} spans, where Phoenix stops by default; export with a higher limit`;
    }
    if (isGrowing) {
      this.totals.unfinished++;
      this.warnings.push(`${input.label} ends in an unfinished record, which is left for the next run.`);
    }
    if (row.warning) this.warnings.push(`${input.label} ${row.warning}.`);
    const skipped = state.firstFault ?? ending;
    if (skipped)
      this.warnings.push(
        `Skipped ${plural(row.invalid_rows, "invalid record")}, first at ${describeFault(reading, skipped)}`,
      );
  }

  private stateOf(reading: Reading): FileState {
    const recognised = reading.row.span_rows + reading.row.other_rows;
    return getOrAdd(this.open, reading, () => ({
      recognised,
      firstFault: null,
      unfinished: null,
      isLive: false,
      source: null,
    }));
  }

  private async knownRun({ row }: Reading): Promise<Fault | null> {
    if (!this.refuseKnownRuns || row.run_rows === 0) return null;
    const [known] = await this.db.all<{ trace_id: string }>(`
      SELECT trace_id FROM imported_runs
      WHERE import_id = ${row.import_id} OR import_id NOT IN (SELECT import_id FROM imports WHERE NOT complete)
      GROUP BY trace_id HAVING count(*) > 1 AND bool_or(import_id = ${row.import_id}) ORDER BY trace_id LIMIT 1`);
    return known
      ? { cause: `the run ${known.trace_id} already exists; --overwrite replaces it`, unknownShape: false }
      : null;
  }

  private async oversizedTrace({ row }: Reading): Promise<Fault | null> {
    if (row.span_rows <= MAX_SPANS_PER_TRACE) return null;
    const oversized = await this.db.all(`
      SELECT 1 FROM imported_spans WHERE import_id = ${row.import_id}
      GROUP BY hash(trace_id) HAVING count(*) > ${MAX_SPANS_PER_TRACE} LIMIT 1`);
    const cause = `one trace has more than ${formatCount(MAX_SPANS_PER_TRACE)} spans`;
    return oversized.length > 0 ? { cause, unknownShape: false } : null;
  }
}

function describeFault({ input, isParquet }: Reading, { position, cause }: Fault): string {
  const where = !position
    ? ""
    : isParquet
      ? `, row ${position.line}`
      : `, line ${position.line} (byte ${position.offset})`;
  return `${input.label}${where}: ${cause}.`;
}
