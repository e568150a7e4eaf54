import { UnknownShape } from "../../model/errors.js";
import { isObject, type JsonObject } from "../../model/json.js";
import type { Dialect } from "../read/chunk.js";
import { agentReplay } from "./agent-replay.js";
import type { Decoded, Decoder } from "./decoder.js";
import { langfuse } from "./langfuse/index.js";
import { transcript } from "./transcript.js";

const DECODERS: readonly Decoder[] = [agentReplay, transcript, langfuse];

export const SOURCES: readonly string[] = DECODERS.map(({ source }) => source);

function fold(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

const COLUMNS = new Map(DECODERS.flatMap(({ columns }) => columns.map((column) => [fold(column), column] as const)));

/** `Trace ID` and `trace_id` become `traceId`. */
function canonicalName(name: string): string {
  return COLUMNS.get(fold(name)) ?? name.trim();
}

export const DIALECT: Dialect = {
  recordLists: new Set(DECODERS.flatMap(({ recordLists }) => recordLists)),
  header(cells) {
    const names = cells.map(canonicalName);
    // A later column that folds to a standard name, such as a score called "Name", must not replace it.
    const columns = names.map((name, index) => (names.indexOf(name) < index ? `${name} ${index + 1}` : name));
    return DECODERS.some((decoder) => decoder.isHeader(new Set(columns))) ? columns : null;
  },
};

export function decodeRecord(record: unknown, out: Decoded): void {
  if (!isObject(record)) throw new UnknownShape("a record is not a JSON object");
  for (const decoder of DECODERS) if (decoder.decode(record, out)) return;
  const renamed = Object.fromEntries(Object.entries(record).map(([key, value]) => [canonicalName(key), value]));
  for (const decoder of DECODERS) if (decoder.decode(renamed, out)) return;
  throw new UnknownShape(`not a trace record: expected id, traceId and startTime${describeKeys(record)}`);
}

/** Keys can be data too, so only those that look like field names are shown. */
function describeKeys(record: JsonObject): string {
  const names = Object.keys(record).filter((key) => /^[a-z][a-z_]{0,14}(?:[A-Z][a-z]{1,12}){0,3}$/.test(key));
  return names.length > 0 ? `, found ${names.slice(0, 12).join(", ")}` : "";
}
