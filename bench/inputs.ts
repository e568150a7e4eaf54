// Generates each input once and keeps it, with its truth, for later benchmarks.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Known } from "./check.js";
import type { Settings } from "./settings.js";
import { SOURCES, type Source } from "./sources/index.js";
import { type Truth, writeWorkload } from "./workload.js";
import { digest, readObservations, writeRepeated } from "./workload-real.js";
import type { RowOptions } from "./workload-rows.js";
import { type SessionOptions, writeSession } from "./workload-session.js";
import { type Grouping, writeSmallSpans } from "./workload-small-spans.js";

const SMALL_FILE_COUNT = 10_000;

/** A file extension, "files" for a folder of small JSONL files, or another source that recorded the same runs. */
export type Container = "jsonl" | "json" | "jsonl.gz" | "csv" | "parquet" | "files" | Source;

export interface Input<Facts extends Known = Known> {
  path: string;
  truth: Facts;
}

async function cached<Facts extends Known>(
  { cacheFolder }: Settings,
  name: string,
  write: (path: string) => Promise<Facts>,
): Promise<Input<Facts>> {
  const path = join(cacheFolder, name);
  // Written last, so an interrupted generation is done again.
  const truthFile = `${path}.truth`;
  if (!existsSync(truthFile) || !existsSync(path)) {
    mkdirSync(cacheFolder, { recursive: true });
    rmSync(truthFile, { force: true });
    writeFileSync(truthFile, JSON.stringify(await write(path)));
  }
  return { path, truth: JSON.parse(readFileSync(truthFile, "utf8")) };
}

export function generated(
  settings: Settings,
  options: RowOptions & { container?: Container; megabytes?: number },
): Promise<Input<Truth>> {
  const { shape, variant, seed, afterSpans, container = "jsonl" } = options;
  const megabytes = Number((options.megabytes ?? settings.megabytes).toPrecision(6));
  const name = [shape, variant, seed, afterSpans, `${megabytes}mb.${container}`].filter(Boolean).join("-");
  const files = container === "files" ? Math.ceil(SMALL_FILE_COUNT * settings.scale) : undefined;
  const source = SOURCES.find((known) => known === container);
  return cached(settings, name, (file) => writeWorkload({ ...options, megabytes, file, files, source }));
}

export function smallSpans(settings: Settings, grouping: Grouping, spans: number): Promise<Input<Truth>> {
  return cached(settings, `${grouping}-${spans}.jsonl`, (file) => writeSmallSpans(grouping, spans, file));
}

export function session(settings: Settings, options: SessionOptions): Promise<Input> {
  const name = `session-${options.format}-${options.turns}-${digest(JSON.stringify(options), 8)}.jsonl`;
  return cached(settings, name, async (file) => writeSession(options, file));
}

export function repeated(settings: Settings, folder: string): Promise<Input> {
  const observations = readObservations(folder);
  const name = `real-${digest(JSON.stringify(observations), 8)}-${settings.megabytes}mb.jsonl`;
  return cached(settings, name, (file) => writeRepeated(observations, settings.megabytes, file));
}
