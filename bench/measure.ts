// Times one task as a whole process, start-up included, in an empty folder of its own.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Task, taskName } from "./cases.js";
import { checkCounts } from "./check.js";
import type { PreparedInput } from "./inputs.js";

export interface Measurement {
  seconds: number;
  peakBytes: number;
  storeBytes: number;
}

// Relative to dist/bench, where this file runs.
const CLI = fileURLToPath(new URL("../../bin/agentprof.js", import.meta.url));
const BARE_LOAD = fileURLToPath(new URL("bare-load.js", import.meta.url));
const PEAK_MEMORY_PRELOAD = new URL("peak-memory.js", import.meta.url).href;

function launch(task: Task, path: string): { args: string[]; store: string } {
  if (task.command === "bare load") return { args: [BARE_LOAD, path], store: "bare.duckdb" };
  return { args: [CLI, task.command, path, "--workers", String(task.workers), "--json"], store: ".agentprof/data" };
}

function bytesUnder(path: string): number {
  const stats = statSync(path);
  if (!stats.isDirectory()) return stats.size;
  return readdirSync(path).reduce((sum, name) => sum + bytesUnder(join(path, name)), 0);
}

export function measure(task: Task, input: PreparedInput): Measurement {
  const { args, store } = launch(task, input.path);
  const cwd = mkdtempSync(join(tmpdir(), "agentprof-bench-run-"));
  const peakFile = join(cwd, "peak-memory");
  try {
    const start = performance.now();
    const child = spawnSync(process.execPath, ["--import", PEAK_MEMORY_PRELOAD, ...args], {
      cwd,
      env: { ...process.env, BENCH_PEAK_MEMORY_FILE: peakFile },
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    const seconds = (performance.now() - start) / 1000;
    if (child.status !== 0) {
      throw new Error(`${taskName(task)} failed (${child.error ?? child.signal ?? child.status})\n${child.stderr}`);
    }
    checkCounts(task, child.stdout, input.truth);
    return { seconds, peakBytes: Number(readFileSync(peakFile, "utf8")), storeBytes: bytesUnder(join(cwd, store)) };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
