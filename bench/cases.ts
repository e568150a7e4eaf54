// What the benchmark measures: one entry per row of its table.
import { availableParallelism } from "node:os";
import { SOURCES, type Source } from "./sources/index.js";
import { SHAPES, type Shape } from "./workload-rows.js";

export interface Input {
  shape: Shape;
  /** A file extension, "files" for a folder of small JSONL files, or another source that recorded the same runs. */
  container: "jsonl" | "json" | "jsonl.gz" | "csv" | "parquet" | "files" | Source;
}

export type Task =
  { command: "bare load"; input: Input } | { command: "ingest" | "profile"; input: Input; workers: number };

export interface Case {
  subject: Task;
  yardstick: Task;
}

/** The targets are stated for two workers. */
const TARGET_WORKERS = 2;
const WORKER_COUNTS = [...new Set([1, TARGET_WORKERS, availableParallelism()])];

function againstBareLoad(command: "ingest" | "profile", input: Input, workers: number): Case {
  return { subject: { command, input, workers }, yardstick: { command: "bare load", input } };
}

function againstJsonl(container: Input["container"]): Case {
  const ingest = (input: Input): Task => ({ command: "ingest", input, workers: TARGET_WORKERS });
  return { subject: ingest({ shape: "chat", container }), yardstick: ingest({ shape: "chat", container: "jsonl" }) };
}

export const CASES: Case[] = [
  ...SHAPES.flatMap((shape) =>
    (["ingest", "profile"] as const).flatMap((command) =>
      WORKER_COUNTS.map((workers) => againstBareLoad(command, { shape, container: "jsonl" }, workers)),
    ),
  ),
  againstJsonl("json"),
  againstJsonl("jsonl.gz"),
  againstJsonl("parquet"),
  againstJsonl("files"),
  ...SOURCES.map(againstJsonl),
  againstBareLoad("ingest", { shape: "chat", container: "csv" }, TARGET_WORKERS),
];

/** Such as "ingest chat.jsonl --workers 2". */
export function taskName(task: Task): string {
  const name = `${task.command} ${task.input.shape}.${task.input.container}`;
  return task.command === "bare load" ? name : `${name} --workers ${task.workers}`;
}
