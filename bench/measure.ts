// Times a whole process, start-up included, and takes medians of such runs.
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Measurement {
  seconds: number;
  cpuSeconds: number;
  peakBytes: number;
  /** Of the CPU time. NaN where the system does not tell. */
  mainThreadShare: number;
  inputBytes?: number;
  storeBytes?: number;
}

/** One checked run. */
export type Task = () => Measurement;

/** Relative to dist/bench, where this file runs. */
export const script = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export const CLI = script("../../bin/agentprof.js");

export function inEmptyFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "agentprof-bench-run-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** `launcher` is a command to run Node under, such as taskset. */
export function runNode(args: string[], cwd: string, launcher: string[] = []): [Measurement, stdout: string] {
  const [program = "", ...rest] = [...launcher, process.execPath, "--require", script("usage.cjs"), ...args];
  return inEmptyFolder((folder) => {
    const [usageFile, outputFile] = [join(folder, "usage"), join(folder, "stdout")];
    // With a pipe, the reader's pace would be timed too.
    const output = openSync(outputFile, "w");
    const env = { ...process.env, BENCH_USAGE_FILE: usageFile };
    const start = performance.now();
    const child = spawnSync(program, rest, { cwd, env, stdio: ["ignore", output, "pipe"] });
    const seconds = (performance.now() - start) / 1000;
    closeSync(output);
    if (child.status !== 0) {
      throw new Error(`${args.join(" ")} failed (${child.error ?? child.signal ?? child.status})\n${child.stderr}`);
    }
    const usage = readFileSync(usageFile, "utf8").split(" ").map(Number);
    const [cpuSeconds, peakBytes, mainThreadShare] = usage as [number, number, number];
    return [{ seconds, cpuSeconds, peakBytes, mainThreadShare }, readFileSync(outputFile, "utf8")];
  });
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

function medians(runs: Measurement[]): Measurement {
  const result = { ...runs[0] } as Measurement;
  for (const key of Object.keys(result) as (keyof Measurement)[]) {
    result[key] = median(runs.map((run) => run[key] ?? Number.NaN));
  }
  return result;
}

/** The tasks take turns, so that a busy spell on the machine slows both sides of a ratio. Gives each one's medians. */
export function interleave<const Tasks extends Task[]>(runs: number, ...tasks: Tasks) {
  const rounds = Array.from({ length: runs }, () => tasks.map((task) => task()));
  const results = tasks.map((_, index) => medians(rounds.map((round) => round[index] as Measurement)));
  return results as { [Index in keyof Tasks]: Measurement };
}
