// What does recording a 2 kB step cost, and does that grow with the run? `node dist/bench/recorder.js [steps]`
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Trace, wrapTool } from "../src/record/index.js";

const STEPS = Number(process.argv[2] ?? 50_000);
const PARTS = 5;
const WARM_UP = 3000;
const STEP_BYTES = 2000;

const SENTENCE = "The parcel left the warehouse on Tuesday, and should arrive within three working days. ";
const prose = (bytes: number): string => SENTENCE.repeat(Math.ceil(bytes / SENTENCE.length)).slice(0, bytes);

const RESULTS: Record<string, (step: number) => unknown> = {
  text: (step) => ({ id: step, text: prose(STEP_BYTES) }),
  "text with an email": (step) => ({ id: step, text: `Write to buyer${step}@example.com. ${prose(STEP_BYTES - 30)}` }),
  "20 records of 4 fields": (step) =>
    Array.from({ length: 20 }, (_, row) => ({ id: step + row, status: "shipped", open: true, note: prose(45) })),
};

/** For each part of a run: the median time, and the mean CPU time, which includes garbage collection. */
async function timeParts(steps: number, call: (step: number) => unknown): Promise<string[]> {
  const parts: string[] = [];
  const times = new Float64Array(Math.ceil(steps / PARTS));
  for (let part = 0; part < PARTS; part++) {
    const before = process.cpuUsage();
    for (let index = 0; index < times.length; index++) {
      const started = performance.now();
      await call(part * times.length + index);
      times[index] = (performance.now() - started) * 1000;
    }
    const { user, system } = process.cpuUsage(before);
    const mean = (user + system) / times.length;
    parts.push(`${times.sort()[times.length >> 1]?.toFixed(0)} (${mean.toFixed(0)})`);
  }
  return parts;
}

const root = mkdtempSync(join(tmpdir(), "agentprof-bench-"));
try {
  const rows: Record<string, string[]> = {};
  for (const [name, result] of Object.entries(RESULTS)) {
    const tool = wrapTool("get_order", ({ step }: { step: number }) => result(step));
    const record = (steps: number): Promise<string[]> =>
      new Trace({ agent: "bench", root }).within(() => timeParts(steps, (step) => tool({ step })));
    await record(WARM_UP);
    rows[name] = await record(STEPS);
  }
  rows["append alone"] = await timeParts(STEPS, () => appendFileSync(join(root, "bare"), prose(STEP_BYTES)));
  console.log(`Microseconds per step, median (mean CPU), in each fifth of a run of ${STEPS} steps:`);
  console.table(rows);
} finally {
  rmSync(root, { recursive: true });
}
