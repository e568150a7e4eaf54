// A run in the containers that OpenTelemetry spans travel in.
import { type Dialect, dotted, openInference, openInferenceMessage } from "./otel-attributes.js";
import { failed, promptOf, type Row, type Writer } from "./run.js";

const nanos = (time: string): string => `${Date.parse(time)}000000`;

interface Pair {
  key: string;
  value: { stringValue?: string; intValue?: string };
}

function pairs(attributes: object): Pair[] {
  return Object.entries(attributes).map(([key, value]) => ({
    key,
    value: typeof value === "number" ? { intValue: String(value) } : { stringValue: value },
  }));
}

const RESOURCE = pairs({ "service.name": "agents", "deployment.environment.name": "production" });

export function otlpSpan(dialect: Dialect, row: Row, run: Row[]) {
  return {
    traceId: row.traceId,
    spanId: row.id,
    parentSpanId: row.parentObservationId ?? "",
    name: row.name,
    startTimeUnixNano: nanos(row.startTime),
    endTimeUnixNano: nanos(row.endTime),
    attributes: pairs(dialect(row, run)),
    status: { code: failed(row) ? 2 : 0, message: row.statusMessage ?? "" },
  };
}

export function otlpBatch(spans: object[]): object {
  return {
    resourceSpans: [{ resource: { attributes: RESOURCE }, scopeSpans: [{ scope: { name: "agents" }, spans }] }],
  };
}

export const otlp =
  (dialect: Dialect): Writer =>
  (run) => [otlpBatch(run.map((row) => otlpSpan(dialect, row, run)))];

function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) | 128);
  return Buffer.from([...bytes, rest]);
}

function field(number: number, ...parts: (Buffer | string)[]): Buffer {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([varint(number * 8 + 2), varint(content.length), content]);
}

const integerField = (number: number, value: number): Buffer => Buffer.concat([varint(number * 8), varint(value)]);

function timeField(number: number, value: string): Buffer {
  const bytes = Buffer.alloc(9, number * 8 + 1);
  bytes.writeBigUInt64LE(BigInt(value), 1);
  return bytes;
}

function pairFields(number: number, attributes: Pair[]): Buffer[] {
  return attributes.map(({ key, value }) =>
    field(
      number,
      field(1, key),
      field(2, value.stringValue === undefined ? integerField(3, Number(value.intValue)) : field(1, value.stringValue)),
    ),
  );
}

/** One TracesData message. */
export function otlpProtobuf(dialect: Dialect, run: Row[]): Buffer {
  const spans = run.map((row) => {
    const span = otlpSpan(dialect, row, run);
    return field(
      2,
      field(1, Buffer.from(span.traceId, "hex")),
      field(2, Buffer.from(span.spanId, "hex")),
      field(4, Buffer.from(span.parentSpanId, "hex")),
      field(5, span.name),
      timeField(7, span.startTimeUnixNano),
      timeField(8, span.endTimeUnixNano),
      ...pairFields(9, span.attributes),
      field(15, field(2, span.status.message), integerField(3, span.status.code)),
    );
  });
  return field(1, field(1, ...pairFields(1, RESOURCE)), field(2, ...spans));
}

/** As the Collector's file exporter frames a message. */
export function framed(message: Uint8Array): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(message.length);
  return Buffer.concat([length, message]);
}

function phoenixFields(row: Row): object {
  return {
    name: row.name,
    span_kind: row.type === "GENERATION" ? "LLM" : row.type,
    parent_id: row.parentObservationId,
    start_time: row.startTime,
    end_time: row.endTime,
    status_code: failed(row) ? "ERROR" : "OK",
    status_message: row.statusMessage ?? "",
  };
}

/** The spans of Phoenix's API. */
export const phoenix: Writer = (run) =>
  run.map((row) => {
    const { "openinference.span.kind": _, ...attributes } = openInference(row, run);
    return {
      id: btoa(`Span:${row.id}`),
      context: { trace_id: row.traceId, span_id: row.id },
      ...phoenixFields(row),
      attributes,
    };
  });

/** The rows of its dataframe, where messages are a list of maps with dotted keys. */
export const phoenixDataframe: Writer = (run) =>
  run.map((row) => {
    const plain = Object.entries(openInference(row, run)).filter(([key]) => !key.startsWith("llm.input_messages"));
    const messages =
      row.type === "GENERATION" ? promptOf(row).map((message) => dotted(openInferenceMessage(message))) : null;
    return {
      ...phoenixFields(row),
      "context.span_id": row.id,
      "context.trace_id": row.traceId,
      ...Object.fromEntries(plain.map(([key, value]) => [`attributes.${key}`, value])),
      "attributes.llm.input_messages": messages,
    };
  });
