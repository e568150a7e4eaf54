// Kills an ingest at random moments, runs it again, and compares the totals: npm run check:crashes -- [MB] [KILLS]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { writeWorkload } from "../bench/workload.js";
import { Random } from "../src/demo/random.js";

const [megabytes = 1000, kills = 20] = process.argv.slice(2).map(Number);
const bin = fileURLToPath(new URL("../../bin/agentprof.js", import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), "agentprof-crashes-"));
const file = join(cwd, "export.jsonl");

function run(...args: string[]) {
  return JSON.parse(execFileSync(process.execPath, [bin, ...args, "--json"], { cwd, encoding: "utf8" }));
}

function totals(): unknown {
  const { span_count, trace_count, total_cost_usd, tokens, audit } = run("normalize");
  return { span_count, trace_count, total_cost_usd, tokens, duplicates: audit.duplicates_dropped };
}

try {
  await writeWorkload({ shape: "chat", megabytes, file });
  const whole = run("ingest", file).seconds as number;
  const expected = totals();
  const random = new Random(1);
  for (let round = 1; round <= kills; round++) {
    rmSync(join(cwd, ".agentprof"), { recursive: true });
    const child = spawn(process.execPath, [bin, "ingest", file], { cwd, stdio: "ignore" });
    const exited = once(child, "exit");
    const after = random.next() * whole;
    await setTimeout(after * 1000);
    child.kill("SIGKILL");
    const [, signal] = await exited;
    const rest = run("ingest", file).seconds as number;
    assert.deepEqual(totals(), expected);
    console.log(
      `${round}: ${signal ? "killed" : "had ended"} at ${after.toFixed(1)} s of ${whole.toFixed(1)} s; finished in ${rest.toFixed(1)} s with the same totals`,
    );
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
