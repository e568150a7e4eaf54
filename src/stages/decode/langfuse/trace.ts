import { isObject, type JsonObject } from "../../../model/json.js";
import type { TraceContext, TraceRecord } from "../../../model/span.js";
import { optionalList, readId, readNumber, readText, requireId } from "../../../payload/fields.js";
import { optionalTime } from "../../../payload/time.js";
import type { Decoded } from "../decoder.js";
import { COLUMNS } from "./columns.js";

const STANDARD_COLUMNS = new Set(COLUMNS);

export function readContext(row: JsonObject, traceName: unknown): TraceContext {
  const tags = optionalList(row.traceTags ?? row.tags)?.filter((tag) => typeof tag === "string");
  return {
    traceName: readText(traceName),
    userId: readText(row.userId ?? row.user_id),
    sessionId: readText(row.sessionId ?? row.session_id),
    environment: readText(row.environment),
    release: readText(row.release),
    tags: tags?.length ? tags : null,
  };
}

export function decodeTrace(row: JsonObject, out: Decoded): TraceRecord {
  const traceId = requireId(row.id, "id");
  const trace = {
    traceId,
    updated: optionalTime(row.updatedAt ?? row.updated_at),
    context: readContext(row, row.name),
  };
  out.trace(trace);
  return trace;
}

export function decodeScore(row: JsonObject, out: Decoded): void {
  const subject = isObject(row.subject) ? row.subject : {};
  const traceId = readId(
    row.traceId ?? row.trace_id ?? (subject.kind === "trace" ? subject.id : subject.traceId),
    "traceId",
  );
  // Scores of sessions and dataset runs belong to no trace.
  if (traceId === null) return;
  const value = readNumber(row.value);
  out.score({
    scoreId: readId(row.id, "id"),
    traceId,
    spanId: readId(
      row.observationId ?? row.observation_id ?? (subject.kind === "observation" ? subject.id : null),
      "id",
    ),
    name: readText(row.name) ?? "(unnamed)",
    value,
    label: readText(row.stringValue ?? row.string_value) ?? (value === null ? readText(row.value) : null),
    updated: optionalTime(row.updatedAt ?? row.updated_at),
  });
}

/** UI exports add a column for each score name, holding a list of values. */
export function decodeScoreColumns(row: JsonObject, { traceId, context }: TraceRecord, out: Decoded): void {
  for (const name in row) {
    if (STANDARD_COLUMNS.has(name)) continue;
    for (const item of optionalList(row[name]) ?? []) {
      const value = typeof item === "number" ? item : null;
      const label = typeof item === "string" ? item : null;
      if (value !== null || label)
        out.score({ scoreId: null, traceId, spanId: null, name, value, label, updated: null, context });
    }
  }
}

export function decodeManifest(manifest: JsonObject, window: JsonObject, out: Decoded): void {
  const from = optionalTime(window.minTimestamp);
  const to = optionalTime(window.maxTimestamp);
  if (from !== null && to !== null) out.window({ project: readText(manifest.projectId) ?? "", from, to });
}
