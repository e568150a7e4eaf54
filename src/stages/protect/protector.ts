import { stringifyExact } from "../../model/exact-json.js";
import type { ErrorFacts } from "../../model/facts.js";
import type { JsonObject } from "../../model/json.js";
import { memoize, rememberLast } from "../../model/memo.js";
import type { RunDocument } from "../../model/run-document.js";
import type { ExportWindow, Score, Span, TraceContext, TraceRecord } from "../../model/span.js";
import type { Protection } from "../../workspace/protection.js";
import { BodyKeeper } from "./bodies.js";
import { CallReader } from "./call-facts.js";
import { describeError, MESSAGE_CHARS, namedAsMissing, rejectedArguments } from "./errors.js";
import { Hasher, SizeOnlyHasher } from "./hasher.js";
import { ModelCallReader } from "./model-facts.js";
import { factsJson } from "./payload-facts.js";
import { compileKeyGlobs, maskKeys } from "./redact/key-globs.js";
import { METADATA_ONLY, protectRun } from "./run.js";
import type { BodyRow, RunRow, Safe, SafeSpan, ScoreRow, SpanRow, TraceRow, WindowRow } from "./safe.js";
import { Scrubber } from "./scrubber.js";
import { valuesText } from "./signals/memory.js";
import { stems, TermCoder } from "./signals/terms.js";

export interface ProtectSettings extends Protection {
  key: Uint8Array;
}

const MAX_MESSAGE_CHARS = 500;
const MAX_ERROR_STEMS = 16;
/** Longer metadata values are usually copies of a payload. */
const MAX_METADATA_VALUE_CHARS = 100;
/** OpenTelemetry attributes repeat payloads, and carry host names and home paths. */
const TELEMETRY_KEY = /^(attributes|resourceAttributes|scope)(\.|$)/;

/** The privacy boundary: takes a decoded record, and gives the row that may be stored. */
export class Protector {
  private readonly scrubber: Scrubber;
  private readonly terms: TermCoder;
  private readonly calls: CallReader;
  private readonly modelCalls: ModelCallReader;
  private readonly bodies: BodyKeeper | null;
  private readonly previewChars: number;
  private readonly maskIgnored: <T>(value: T) => T;
  private readonly protectBody: (value: unknown) => unknown;
  private readonly digest: (text: string) => string;
  private readonly traceId = rememberLast((id) => this.scrubber.id(id));
  private readonly parentId = rememberLast((id) => this.scrubber.id(id));

  constructor({ privacy, key, keepBodies, metadataOnly, ignoredKeys }: ProtectSettings) {
    const hasher = new Hasher(key);
    this.scrubber = new Scrubber(privacy.redact, hasher);
    const payloadHasher = privacy.hash_inputs ? hasher : new SizeOnlyHasher();
    this.terms = new TermCoder(payloadHasher);
    this.calls = new CallReader(payloadHasher, this.scrubber, this.terms);
    this.modelCalls = new ModelCallReader(payloadHasher, this.scrubber, this.terms, this.calls);
    this.previewChars = privacy.store_redacted_io && !metadataOnly ? privacy.max_evidence_chars : 0;
    this.digest = memoize((text) => hasher.digest(text));
    const isIgnored = compileKeyGlobs(ignoredKeys);
    this.maskIgnored =
      ignoredKeys.length === 0 ? (value) => value : (value) => maskKeys(value, isIgnored) as typeof value;
    this.protectBody = (value) => {
      if (metadataOnly) return METADATA_ONLY;
      return privacy.store_raw_io ? this.maskIgnored(value) : this.scrubber.value(this.maskIgnored(value));
    };
    this.bodies =
      (keepBodies || privacy.store_raw_io) && !metadataOnly ? new BodyKeeper(hasher, this.protectBody) : null;
  }

  run(document: RunDocument, context: TraceContext | null, importId: number): Safe<RunRow> {
    const { scrubber } = this;
    scrubber.begin(context);
    const safe = protectRun(document, {
      id: (text) => scrubber.id(text),
      body: this.protectBody,
      text: <T>(value: T): T => scrubber.value(this.maskIgnored(value)) as T,
    });
    const row: RunRow = { import_id: importId, trace_id: safe.run.run_id, document: stringifyExact(safe) };
    return row as Safe<RunRow>;
  }

  span(span: Span, source: string, importId: number): SafeSpan {
    const { scrubber } = this;
    const { usage, cost, context } = span;
    scrubber.begin(context);
    const { input, output, carriedError, args } = (span.kind === "model" ? this.modelCalls : this.calls).read(span);
    const { messageIndex, resultIndex } = span.call;
    if (messageIndex !== undefined) input.facts = { ...input.facts, messageIndex, resultIndex };
    const carried = span.status === "error" ? null : carriedError;
    // An error that came as a result is payload text, so it is kept only where previews are.
    const message = span.statusMessage ?? (this.previewChars > 0 && carriedError !== null ? carriedError : null);
    const messageChars = span.statusMessage === null ? this.previewChars : MAX_MESSAGE_CHARS;
    const failed = span.status === "error" || carried !== null;
    const error = failed
      ? this.errorFacts(carried ?? span.statusMessage ?? carriedError ?? "", args, span.traceId)
      : null;
    if (error && carried) error.inOutput = true;
    const row: SpanRow = {
      import_id: importId,
      source,
      trace_id: this.traceId(span.traceId),
      span_id: scrubber.id(span.spanId),
      parent_id: span.parentId === null ? null : this.parentId(span.parentId),
      kind: span.kind,
      name: scrubber.label(span.name),
      start_time: span.start,
      end_time: span.end,
      updated_at: span.updated,
      status: span.status,
      status_message: message === null ? null : scrubber.preview(message, messageChars),
      model: this.label(span.model),
      prompt_name: this.label(span.promptName),
      input_tokens: usage ? usage.input : null,
      cache_read_tokens: usage ? usage.cacheRead : null,
      cache_write_tokens: usage ? usage.cacheWrite : null,
      cache_write_1h_tokens: usage ? usage.cacheWriteLong : null,
      output_tokens: usage ? usage.output : null,
      reasoning_tokens: usage ? usage.reasoning : null,
      total_tokens: usage ? usage.total : null,
      usage_note: usage ? usage.note : null,
      cost_usd: cost ? cost.total : null,
      cost_split: cost?.split
        ? `[${cost.split.input},${cost.split.cacheRead},${cost.split.cacheWrite},${cost.split.output}]`
        : null,
      input_hash: input.hash || null,
      input_preview: this.preview(input.text),
      input_facts: factsJson(input),
      input_body: this.bodies ? this.bodies.keep(span.input) : null,
      output_hash: output.hash || null,
      output_preview: this.preview(output.text),
      output_facts: factsJson(output),
      output_body: this.bodies ? this.bodies.keep(span.output) : null,
      error_facts: error && JSON.stringify(error),
      metadata: this.metadata(span.metadata),
      trace_name: this.label(context.traceName),
      user_hash: context.userId && this.digest(context.userId),
      session_hash: context.sessionId && this.digest(context.sessionId),
      environment: this.label(context.environment),
      release: this.label(context.release),
      tags: this.tags(context),
      redactions: scrubber.redactions,
    };
    return row as SafeSpan;
  }

  trace({ traceId, updated, context }: TraceRecord, importId: number): Safe<TraceRow> {
    this.scrubber.begin(context);
    const row: TraceRow = {
      import_id: importId,
      trace_id: this.scrubber.id(traceId),
      updated_at: updated,
      trace_name: this.label(context.traceName),
      user_hash: context.userId && this.digest(context.userId),
      session_hash: context.sessionId && this.digest(context.sessionId),
      environment: this.label(context.environment),
      release: this.label(context.release),
      tags: this.tags(context),
    };
    return row as Safe<TraceRow>;
  }

  /** A score from a column belongs to the row just protected, whose user and session ids are still masked. */
  score(score: Score, importId: number): Safe<ScoreRow> {
    if (score.scoreId !== null) this.scrubber.begin(null);
    const row: ScoreRow = {
      import_id: importId,
      score_id: score.scoreId && this.scrubber.id(score.scoreId),
      trace_id: this.scrubber.id(score.traceId),
      span_id: score.spanId && this.scrubber.id(score.spanId),
      name: this.scrubber.label(score.name),
      value: score.value,
      label: this.label(score.label),
      updated_at: score.updated,
    };
    return row as Safe<ScoreRow>;
  }

  window({ project, from, to }: ExportWindow, importId: number): Safe<WindowRow> {
    const row: WindowRow = { import_id: importId, project: this.scrubber.id(project), from_time: from, to_time: to };
    return row as Safe<WindowRow>;
  }

  /** Ends a batch of records: returns the bodies kept, and lets go of all private text. */
  finish(): Safe<BodyRow>[] {
    this.modelCalls.outliner.forgetTraces();
    return this.bodies?.drain() ?? [];
  }

  private errorFacts(message: string, args: unknown, traceId: string): ErrorFacts {
    const facts = describeError(message, this.digest);
    const missing = /missing|required/i.test(message.slice(0, MESSAGE_CHARS))
      ? namedAsMissing(this.scrubber.scan(message, MESSAGE_CHARS))
      : [];
    const rejected = rejectedArguments(message, args).map(this.scrubber.label);
    const sent = stems(valuesText(args), MAX_ERROR_STEMS);
    const said = stems(message.slice(0, MAX_MESSAGE_CHARS), MAX_ERROR_STEMS).filter((stem) => !sent.includes(stem));
    facts.terms = this.terms.encode(traceId, said);
    if (missing.length > 0) facts.missing = missing;
    if (rejected.length > 0) facts.rejected = rejected;
    return facts;
  }

  private label(text: string | null): string | null {
    return text === null ? null : this.scrubber.label(text);
  }

  private tags({ tags }: TraceContext): string | null {
    return tags && JSON.stringify(tags.map(this.scrubber.label).sort());
  }

  private preview(text: string | null): string | null {
    return text === null || this.previewChars === 0
      ? null
      : this.scrubber.preview(this.maskIgnored(text), this.previewChars);
  }

  /** The short, plain values only, as one preview. */
  private metadata(metadata: JsonObject | null): string | null {
    if (metadata === null || this.previewChars === 0) return null;
    const kept: JsonObject = {};
    let size = 0;
    for (const key in metadata) {
      const value = metadata[key];
      const length =
        typeof value === "string" ? value.length : typeof value === "object" ? Number.POSITIVE_INFINITY : 8;
      if (length > MAX_METADATA_VALUE_CHARS || TELEMETRY_KEY.test(key)) continue;
      if (size + key.length + length + 6 > this.previewChars) break;
      size += key.length + length + 6;
      kept[key] = value;
    }
    return size === 0 ? null : this.scrubber.preview(JSON.stringify(this.maskIgnored(kept)), this.previewChars);
  }
}
