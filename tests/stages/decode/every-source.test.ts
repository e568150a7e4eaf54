import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { ENCODERS } from "../../../bench/sources/index.js";
import {
  framed,
  otlp,
  otlpBatch,
  otlpProtobuf,
  otlpSpan,
  phoenix,
  phoenixDataframe,
} from "../../../bench/sources/otel.js";
import { genAi, openInference } from "../../../bench/sources/otel-attributes.js";
import { langsmith, spans } from "../../../bench/sources/records.js";
import { inputFile, jsonl, Project } from "../../support/project.js";
import { csv, parquet, read, zstd } from "../../support/sources.js";
import { story } from "../../support/story.js";

const run = story();
const otlpSpans = run.map((row) => otlpSpan(genAi, row, run));
const snakeCase = (value) =>
  JSON.stringify(value).replace(/(?<!\\)"[a-z]+[A-Z]\w*":/g, (key) =>
    key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`),
  );
const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");
const micros = (time) => Date.parse(time) * 1000;
const python = (value) =>
  typeof value === "string"
    ? `'${JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`
    : Array.isArray(value)
      ? `[${value.map(python).join(", ")}]`
      : `{${Object.entries(value)
          .map(([key, item]) => `${python(key)}: ${python(item)}`)
          .join(", ")}}`;
const status = (row) => (row.level === "ERROR" ? 2 : 0);

const OTHER_SHAPES = {
  "an indented OTLP document": () => JSON.stringify(otlpBatch(otlpSpans), null, 1),
  "an array of batches with base64 ids and named enums": () =>
    JSON.stringify([
      otlpBatch(
        otlpSpans.map((span) => ({
          ...span,
          traceId: base64(span.traceId),
          spanId: base64(span.spanId),
          parentSpanId: base64(span.parentSpanId),
          status: { ...span.status, code: span.status.code ? "STATUS_CODE_ERROR" : "STATUS_CODE_OK" },
        })),
      ),
    ]),
  "Collector lines of one span each, sent twice, with logs between": () =>
    jsonl([...otlpSpans, ...otlpSpans].flatMap((span) => [otlpBatch([span]), { resourceLogs: [] }])),
  "a Tempo download": () =>
    JSON.stringify(otlpBatch(otlpSpans))
      .replace("resourceSpans", "batches")
      .replace("scopeSpans", "instrumentationLibrarySpans")
      .replace(/Nano":"(\d+)"/g, 'Nano":$1'),
  "Phoenix's OTLP in snake case": () => snakeCase(otlp(openInference)(run)[0]),
  "a bare protobuf body": () => otlpProtobuf(genAi, run),
  "zstd protobuf frames": () => framed(zstd(otlpProtobuf(genAi, run))),
  "zstd JSON frames": () => Buffer.concat(otlpSpans.map((span) => framed(zstd(JSON.stringify(otlpBatch([span])))))),
  "a zstd stream of frames": () => zstd(ENCODERS["otlp-protobuf"](run)),
  "a zstd Codex rollout": () => zstd(ENCODERS.codex(run)),
  "a gzipped Claude Code log": () => gzipSync(ENCODERS["claude-code"](run)),
  Jaeger: () => {
    const spans = run.map((row) => ({
      traceID: row.traceId,
      spanID: row.id,
      operationName: row.name,
      references: row.parentObservationId
        ? [{ refType: "CHILD_OF", traceID: row.traceId, spanID: row.parentObservationId }]
        : [],
      startTime: micros(row.startTime),
      duration: micros(row.endTime) - micros(row.startTime),
      tags: Object.entries({
        ...genAi(row, run),
        error: status(row) === 2,
        "otel.status_description": row.statusMessage,
      }).map(([key, value]) => ({ key, value })),
    }));
    return JSON.stringify({ data: [{ traceID: run[0].traceId, spans, processes: {} }], total: 0 });
  },
  "a Python dump with integer ids": () => {
    const spans = run.map((row) => ({
      name: row.name,
      context: { trace_id: `#${row.traceId}`, span_id: `#${row.id}` },
      parent: { span_id: row.parentObservationId && `#${row.parentObservationId}` },
      start_time: micros(row.startTime) * 1000,
      end_time: micros(row.endTime) * 1000,
      status: { status_code: status(row) ? "error" : "ok", description: row.statusMessage },
      attributes: genAi(row, run),
    }));
    return JSON.stringify({ spans }).replace(/"#(\w+)"/g, (_, hex) => BigInt(`0x${hex}`).toString());
  },
  "a JavaScript dump": () =>
    run.map((row) => ({
      name: row.name,
      spanContext: { traceId: row.traceId, spanId: row.id },
      parentSpanContext: { spanId: row.parentObservationId },
      startTime: [Date.parse(row.startTime) / 1000, 0],
      endTime: [Date.parse(row.endTime) / 1000, 0],
      status: { code: status(row), message: row.statusMessage },
      attributes: genAi(row, run),
    })),
  "a Phoenix API page": () => JSON.stringify({ data: phoenix(run), next_cursor: null }),
  "a Phoenix CLI trace": () =>
    JSON.stringify({ traceId: run[0].traceId, spans: phoenix(run), rootSpan: phoenix(run).at(-1) }),
  "a Phoenix dataframe as JSONL": () =>
    phoenixDataframe(run).map((row) => ({
      ...row,
      start_time: Date.parse(row.start_time),
      end_time: Date.parse(row.end_time),
    })),
  "a Phoenix dataframe as CSV, with Python literals": () => csv(phoenixDataframe(run), python),
  "a Phoenix dataframe as Parquet": () => parquet(phoenixDataframe(run)),
  "a LangSmith v1 page": () => JSON.stringify({ runs: langsmith(run), cursors: { next: null } }),
  "a LangSmith v2 page": () => {
    const items = langsmith(run).map(({ parent_run_id, dotted_order, run_type, ...rest }) => ({
      ...rest,
      run_type: run_type.toUpperCase(),
      parent_run_ids: parent_run_id ? [parent_run_id] : [],
    }));
    return JSON.stringify({ items, next_cursor: null });
  },
  "a LangSmith tree": () => JSON.stringify({ ...langsmith(run).at(-1), child_runs: langsmith(run).slice(0, -1) }),
  "LangSmith posts and patches, patches first": () =>
    langsmith(run).flatMap(({ end_time, outputs, error, prompt_tokens, completion_tokens, total_tokens, ...post }) => {
      const { id, trace_id, dotted_order } = post;
      return [
        { operation: "patch", id, trace_id, dotted_order, end_time, outputs, error },
        { operation: "post", ...post },
      ];
    }),
  "a LangSmith bulk export": () =>
    parquet(
      langsmith(run).map((row) => ({
        ...row,
        inputs: JSON.stringify(row.inputs),
        outputs: JSON.stringify(row.outputs),
        extra: JSON.stringify(row.extra),
      })),
    ),
  "the span format as CSV": () => csv(spans(run)),
};

const SHAPES = {
  ...Object.fromEntries(Object.entries(ENCODERS).map(([name, encode]) => [name, () => encode(run)])),
  ...OTHER_SHAPES,
};

/** What must not depend on who recorded the run. A coding agent's log names the agent after the program. */
async function outcome(content, options = {}) {
  const isPath = typeof content === "string" && content.endsWith(".parquet");
  const { project, spans } = await read(content, { ...options, paths: isPath ? [content] : undefined });
  const place = (id) => spans.findIndex(({ span_id }) => span_id === id);
  const tree = spans.map((span) => ({
    kind: span.kind,
    name: span.kind === "agent" ? "" : span.name,
    parent: place(span.parent_id),
    start: span.start,
    failed: span.status === "error",
    tokens: [span.input_tokens, span.cache_read_tokens, span.output_tokens, span.reasoning_tokens],
    cost: span.cost,
  }));
  const findings = await project.sql("SELECT kind, count(*) AS count FROM issues GROUP BY kind ORDER BY kind");
  return { project, tree, findings };
}

describe("one run gives the same tree, tokens, cost and findings", () => {
  let expected;
  beforeAll(async () => {
    expected = await outcome(run);
  });

  test("as a Langfuse export", () => {
    expect(expected.tree).toHaveLength(12);
    expect(expected.tree.filter(({ cost }) => cost > 0)).toHaveLength(6);
    expect(expected.findings.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(["retry_loop", "oversized_result"]),
    );
  });

  test.each(Object.keys(SHAPES))("as %s, with no secret stored", async (name) => {
    const { project, tree, findings } = await outcome(await SHAPES[name]());
    expect(tree).toEqual(expected.tree);
    expect(findings).toEqual(expected.findings);
    expect(await project.everything()).not.toContain("canary");
  });
});

test("a folder of every shape gives the same spans at any chunk size, worker count and file order", async () => {
  const paths = [];
  for (const write of Object.values(SHAPES)) {
    const content = await write();
    paths.push(String(content).endsWith(".parquet") ? content : inputFile(content));
  }
  const stored = async (options) => {
    const { project } = await read(null, options);
    return project.sql("SELECT * EXCLUDE (import_id) FROM imported_spans ORDER BY ALL");
  };
  const expected = await stored({ paths });
  expect(new Set(expected.map(({ source }) => source)).size).toBe(6);
  expect(await stored({ paths: paths.toReversed(), chunkBytes: 200, workers: 2 })).toEqual(expected);
});

test("--source overrides recognition", () => {
  // With attributes it would be taken for an OpenTelemetry span, whose kind is elsewhere.
  const path = inputFile(spans(run).map((row) => ({ ...row, attributes: {} })));
  expect(new Project().json(["profile", path, "--source", "spans"]).summary).toMatchObject({
    span_count: 12,
    issues_by_kind: { retry_loop: 1 },
  });
  expect(new Project().run(["ingest", path, "--source", "langsmith"]).stderr).toMatch(/not a record of langsmith/);
  expect(new Project().run(["ingest", path, "--source", "zipkin"]).stderr).toMatch(/--source must be one of: .*otel/);
});
