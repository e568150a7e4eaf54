// The runs that read an input: ours, and the bare load that they are held against.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { checkReported, totalsOf } from "./check.js";
import type { Input } from "./inputs.js";
import { CLI, inEmptyFolder, type Measurement, runNode, script, type Task } from "./measure.js";

export interface Cores {
  workers: number;
  launcher?: string[];
}

/** The targets are stated for two workers. */
export const TARGET_WORKERS = 2;

function bytesUnder(path: string): number {
  const stats = statSync(path);
  if (!stats.isDirectory()) return stats.size;
  return readdirSync(path).reduce((sum, name) => sum + bytesUnder(join(path, name)), 0);
}

/** `truth` is that of all that the workspace in `folder` then holds. */
export function readInto(
  folder: string,
  command: "ingest" | "profile",
  { path, truth }: Input,
  { workers, launcher }: Cores = { workers: TARGET_WORKERS },
): Measurement {
  const [measured, stdout] = runNode([CLI, command, path, "--workers", String(workers), "--json"], folder, launcher);
  const { summary, span_count } = JSON.parse(stdout);
  checkReported(`${command} ${path}`, command === "profile" ? totalsOf(summary) : { spans: span_count }, truth);
  return { ...measured, inputBytes: truth.bytes, storeBytes: bytesUnder(join(folder, ".agentprof/data")) };
}

export function ingest(input: Input, cores?: Cores): Task {
  return () => inEmptyFolder((folder) => readInto(folder, "ingest", input, cores));
}

export function profile(input: Input): Task {
  return () => inEmptyFolder((folder) => readInto(folder, "profile", input));
}

export function bareLoad({ path, truth }: Input): Task {
  return () => {
    const [measured, stdout] = inEmptyFolder((folder) => runNode([script("bare-load.js"), path], folder));
    checkReported(`bare load ${path}`, { spans: JSON.parse(stdout).span_count }, truth);
    return measured;
  };
}
