// Writes the runs of a Langfuse workload as another source would have recorded them.
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claudeCode, codex } from "./logs.js";
import { framed, otlp, otlpProtobuf, phoenix } from "./otel.js";
import { genAi, openInference, openLlmetry, vercel } from "./otel-attributes.js";
import { langsmith, spans } from "./records.js";
import type { Row, Writer } from "./run.js";

const asLines =
  (write: Writer) =>
  (run: Row[]): string =>
    write(run)
      .map((record) => `${JSON.stringify(record)}\n`)
      .join("");

export const ENCODERS = {
  "otlp-genai": asLines(otlp(genAi)),
  "otlp-openinference": asLines(otlp(openInference)),
  "otlp-openllmetry": asLines(otlp(openLlmetry)),
  "otlp-vercel": asLines(otlp(vercel)),
  "otlp-protobuf": (run: Row[]) => framed(otlpProtobuf(genAi, run)),
  phoenix: asLines(phoenix),
  langsmith: asLines(langsmith),
  spans: asLines(spans),
  "claude-code": asLines(claudeCode),
  codex: asLines(codex),
};

export type Source = keyof typeof ENCODERS;

export const SOURCES = Object.keys(ENCODERS) as Source[];

/** `lines` has each run's rows together, its root last. A coding agent's `path` is a folder with a file for each run. */
export function writeSource(source: Source, lines: Iterable<string>, path: string): void {
  const isLog = source === "claude-code" || source === "codex";
  rmSync(path, { recursive: true, force: true });
  if (isLog) mkdirSync(path);
  let run: Row[] = [];
  for (const line of lines) {
    const row: Row = JSON.parse(line);
    run.push(row);
    if (row.parentObservationId !== null) continue;
    appendFileSync(isLog ? join(path, `${row.traceId}.jsonl`) : path, ENCODERS[source](run));
    run = [];
  }
}
