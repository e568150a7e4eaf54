import { join } from "node:path";
import { expect, test } from "vitest";
import { writeWorkload } from "../../bench/workload.js";
import { money } from "../../src/model/money.js";
import { Project, tempFolder } from "../support/project.js";

test.each([
  ["chat", "jsonl", 1, false],
  ["chat", "json", 8, true],
  ["chat", "csv", 2, true],
  ["rag", "jsonl.gz", 2, true],
  ["rag", "parquet", 1, false],
  ["dense", "jsonl", 8, true],
  ["dense", "csv.gz", 2, false],
])(
  "%s as %s with %i workers gives the generator's truth, and no canary",
  async (shape, extension, workers, shuffle) => {
    const file = join(tempFolder(), `export.${extension}`);
    // One case goes through the CLI, whose chunks are 2 MB. The others have small chunks, enough for every worker.
    const isCli = shape === "chat" && extension === "json";
    const truth = await writeWorkload({
      shape,
      megabytes: isCli ? 5 : { chat: 2, rag: 5, dense: 1 }[shape],
      file,
      shuffle,
      seed: workers,
    });
    const project = new Project();
    const { summary } = isCli
      ? project.json(["profile", file, "--workers", String(workers)])
      : await project.profile(file, { workers, chunkBytes: 100_000 });
    expect([summary.span_count, summary.trace_count, summary.issues_by_kind.retry_loop]).toEqual([
      truth.spans,
      truth.traces,
      truth.retryLoops,
    ]);
    expect(money(summary.total_cost_usd)).toBe(BigInt(truth.microDollars) * 1_000_000n);
    expect(await project.everything()).not.toContain("canary");
  },
);
