import { InputFault, UnknownShape } from "../model/errors.js";
import { isObject, type JsonObject } from "../model/json.js";
import { TOO_DEEP } from "../model/limits.js";
import { RowSet } from "../sinks/store/batch.js";
import {
  BODIES,
  IMPORTED_RUNS,
  IMPORTED_SCORES,
  IMPORTED_SPANS,
  IMPORTED_TRACES,
  IMPORTED_WINDOWS,
} from "../sinks/store/raw-tables.js";
import type { Decoded } from "../stages/decode/decoder.js";
import { Formats, isAppendedTo } from "../stages/decode/index.js";
import { Protector, type ProtectSettings } from "../stages/protect/protector.js";
import type { SafeSpan } from "../stages/protect/safe.js";
import { asBuffer, countLineFeeds } from "../stages/read/bytes.js";
import { type Chunk, Unfinished } from "../stages/read/chunk.js";
import { groupSize, visitRecords } from "../stages/read/records.js";
import { buffersOf, type IngestResult, type IngestTask, type PieceResult, type RecordFault } from "./messages.js";

/** Ends a chunk early, once its file is known to be refused. */
class Refused extends Error {}

const STRAY_RECORDS = 100;

let current: { signature: string; protector: Protector } | undefined;

/** A protector is kept between tasks for its caches. */
function protectorFor(settings: ProtectSettings): Protector {
  const signature = JSON.stringify(settings);
  if (current?.signature !== signature) current = { signature, protector: new Protector(settings) };
  return current.protector;
}

/** Parses, decodes and protects chunks. Payloads exist whole only within this call. */
export function ingestPieces({ settings, choice, skipInvalid, pieces }: IngestTask): IngestResult {
  const protector = protectorFor(settings);
  const formats = new Formats(choice);
  const rows = new RowSet();
  const results = pieces.map(({ importId, chunk }) =>
    ingestChunk(chunk, importId, skipInvalid, formats, protector, rows),
  );
  for (const body of protector.finish()) rows.of(BODIES).push(body);
  return { pieces: results, batches: rows.encode(), spent: buffersOf(pieces) };
}

function ingestChunk(
  chunk: Chunk,
  importId: number,
  skipInvalid: boolean,
  formats: Formats,
  protector: Protector,
  rows: RowSet,
): PieceResult {
  const { layout } = chunk;
  const result: PieceResult = {
    spans: 0,
    runs: 0,
    others: 0,
    recognised: 0,
    invalid: 0,
    firstFault: null,
    unfinished: null,
    isLive: layout.type === "log" || layout.type === "frames",
    sources: [],
    warning: null,
  };
  const spans: SafeSpan[] = [];
  const writeSpans = (): void => {
    const table = rows.of(IMPORTED_SPANS);
    for (const span of spans.splice(0)) table.push(span);
  };
  let recordOffset = 0;

  const describe = (error: InputFault, offset: number, where: string): RecordFault => ({
    cause: where + error.message,
    position: {
      line: chunk.line + countLineFeeds(asBuffer(chunk.bytes).subarray(0, offset)),
      offset: chunk.offset + offset,
    },
    unknownShape: error instanceof UnknownShape,
  });

  const fault = (error: InputFault, offset: number, where = ""): void => {
    if (error instanceof Unfinished) {
      result.unfinished = describe(error, offset, where);
      return;
    }
    result.invalid++;
    result.firstFault ??= describe(error, offset, where);
    // Reading on past unknown records tells a file that is not an export from an export with a bad record.
    const mayBeStray = result.recognised === 0 && result.firstFault.unknownShape && result.invalid < STRAY_RECORDS;
    if (!skipInvalid && !mayBeStray) throw new Refused();
  };

  const attempt = (work: () => void, where?: () => string): void => {
    try {
      work();
    } catch (error) {
      const isOverflow = error instanceof RangeError && error.message.includes("call stack");
      if (!isOverflow && !(error instanceof InputFault)) throw error;
      fault(error instanceof InputFault ? error : new InputFault(TOO_DEEP), recordOffset, where?.());
    }
  };

  const decode = (record: unknown, where?: () => string, known?: (record: JsonObject) => void): void =>
    attempt(() => {
      const invalid = result.invalid;
      if (known && isObject(record)) known(record);
      else if (!log) formats.decode(record, out);
      else if (!log.read(record)) return;
      if (result.invalid === invalid) result.recognised++;
    }, where);

  const out: Decoded = {
    span(span, source) {
      if (!result.sources.includes(source)) result.sources.push(source);
      spans.push(protector.span(span, formats.forced ?? source, importId));
      result.spans++;
      if (spans.length >= groupSize(chunk)) writeSpans();
    },
    run(document, runSpans, source) {
      const row = protector.run(document, runSpans[0]?.context ?? null, importId);
      for (const span of runSpans.map((each) => protector.span(each, source, importId))) spans.push(span);
      rows.of(IMPORTED_RUNS).push(row);
      result.spans += runSpans.length;
      result.runs++;
    },
    sourceText: undefined,
    within: (layout.type === "values" && layout.within) || [],
    trace(trace) {
      rows.of(IMPORTED_TRACES).push(protector.trace(trace, importId));
      result.others++;
    },
    score(score) {
      rows.of(IMPORTED_SCORES).push(protector.score(score, importId));
      result.others++;
    },
    window(window) {
      rows.of(IMPORTED_WINDOWS).push(protector.window(window, importId));
    },
    warn(message) {
      result.warning = message;
    },
    list(path, records, known) {
      records.forEach((record, index) => {
        decode(record, () => `item ${index + 1} of ${path}: `, known);
      });
    },
  };

  const log = layout.type === "log" ? formats.beginLog(layout.source, out) : null;
  try {
    visitRecords(chunk, {
      record(value, offset, text) {
        out.sourceText = text;
        recordOffset = offset;
        result.isLive ||= layout.type === "lines" && isAppendedTo(value);
        decode(value);
      },
      fault,
    });
    if (log) attempt(log.end);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
  }
  writeSpans();
  return result;
}
