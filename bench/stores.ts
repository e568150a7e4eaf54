// The profiled stores that commands are timed on: a tiny one, and one of a million spans.
import { closeSync, existsSync, mkdirSync, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { generated, type Input } from "./inputs.js";
import { CLI, runNode } from "./measure.js";
import type { Settings } from "./settings.js";
import { readInto } from "./tasks.js";
import type { Truth } from "./workload.js";

/** Enough runs for a baseline's verdict, and for a finding to explain. */
const TINY_MEGABYTES = 0.3;
const MILLION_SPANS_MEGABYTES = 700;
/** Holds several whole traces. */
const WINDOW_BYTES = 100_000;

export interface StoreTruth extends Truth {
  latestRun: string;
  latestRunSpans: number;
  /** A run near the beginning, and how many came before it. */
  earlyRun: string;
  earlyRunStart: string;
  earlierRuns: number;
}

export interface BenchStore {
  root: string;
  /** The export that it was made from. */
  input: string;
  truth: StoreTruth;
}

export const BASELINE = "main";

type Span = Record<"traceId" | "type" | "startTime", string>;

/** The whole lines among the bytes from `position` on, less the first. */
function spansAt(path: string, position: number): Span[] {
  const window = Buffer.alloc(WINDOW_BYTES);
  const file = openSync(path, "r");
  const length = readSync(file, window, 0, WINDOW_BYTES, position);
  closeSync(file);
  const lines = window.toString("utf8", 0, length).split("\n").slice(1, -1);
  return lines.map((line) => JSON.parse(line));
}

/** The generator writes runs in the order of time, each with its root last. */
function storeTruth({ path, truth }: Input<Truth>): StoreTruth {
  const isRoot = ({ type }: Span): boolean => type === "AGENT";
  const firstRoots = spansAt(path, 0).filter(isRoot);
  const lastSpans = spansAt(path, Math.max(0, truth.bytes - WINDOW_BYTES));
  const [early, latest] = [firstRoots.at(-1), lastSpans.at(-1)] as [Span, Span];
  return {
    ...truth,
    earlyRun: early.traceId,
    earlyRunStart: early.startTime,
    earlierRuns: firstRoots.length - 1,
    latestRun: latest.traceId,
    latestRunSpans: lastSpans.filter(({ traceId }) => traceId === latest.traceId).length,
  };
}

async function build(settings: Settings, megabytes: number): Promise<BenchStore> {
  const input = await generated(settings, { shape: "dense", megabytes });
  const root = `${input.path}.workspace`;
  // The baseline is saved last, so it marks a whole store.
  if (!settings.reuseStores || !existsSync(join(root, "agentprof-baselines", `${BASELINE}.json`))) {
    rmSync(root, { recursive: true, force: true });
    mkdirSync(root);
    readInto(root, "profile", input);
    runNode([CLI, "baseline", "save", BASELINE], root);
  }
  return { root, input: input.path, truth: storeTruth(input) };
}

let built: Record<"tiny" | "large", BenchStore> | undefined;

export async function benchStores(settings: Settings): Promise<NonNullable<typeof built>> {
  built ??= {
    tiny: await build(settings, TINY_MEGABYTES),
    large: await build(settings, MILLION_SPANS_MEGABYTES * settings.scale),
  };
  return built;
}
