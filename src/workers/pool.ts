import { createRequire } from "node:module";
import { Piscina } from "piscina";
import { unlessAborted } from "../model/abort.js";
import { AgentProfError } from "../model/errors.js";
import { MEGABYTE } from "../model/limits.js";
import { buffersOf, type ResultOf, type Task } from "./messages.js";

/** Parsed payloads die young. A larger young generation lets them do so without being copied. */
const YOUNG_GENERATION_MB = 48;

/** Work in flight: enough to keep the workers busy while the main thread commits. */
const TASKS_PER_WORKER = 6;
const BYTES_PER_WORKER = 24 * MEGABYTE;

export interface Job {
  task: Task;
  /** The size of its input. */
  bytes: number;
  /** No more work is coming for now, so the results so far should not wait for it. */
  drains?: boolean;
}

export interface Done<J extends Job> {
  job: J;
  result: ResultOf<J["task"]>;
}

export class Pool {
  private readonly piscina: Piscina;

  constructor(readonly size: number) {
    this.piscina = new Piscina({
      filename: createRequire(import.meta.url).resolve("#worker"),
      minThreads: 1,
      maxThreads: size,
      // A second task waits in the worker, so that it need not wait for a busy main thread.
      concurrentTasksPerWorker: 2,
      idleTimeout: 60_000,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
  }

  get started(): number {
    return this.piscina.threads.length;
  }

  /** Starts workers and has them load their code, while the main thread gets the first tasks ready. */
  warmUp(type: Task["type"], workers = this.size): void {
    // A worker that cannot start fails its first real task too, and is reported then.
    for (let count = 0; count < Math.min(workers, this.size); count++)
      this.piscina.run(type, { name: "load" }).catch(() => {});
  }

  /** Runs jobs in parallel, and yields each with its result in the order given. Work in flight is bounded. */
  async *map<J extends Job>(jobs: AsyncIterable<J> | Iterable<J>, signal?: AbortSignal): AsyncGenerator<Done<J>> {
    const running: { job: J; result: Promise<unknown> }[] = [];
    let bytes = 0;
    const oldest = async (): Promise<Done<J>> => {
      const { job, result } = running.shift() as (typeof running)[number];
      bytes -= job.bytes;
      return { job, result: (await unlessAborted(result, signal)) as ResultOf<J["task"]> };
    };
    for await (const job of jobs) {
      const result = this.run(job.task);
      // A later job may fail while an earlier one is awaited; its turn comes.
      result.catch(() => {});
      running.push({ job, result });
      bytes += job.bytes;
      const mostTasks = job.drains ? 1 : this.size * TASKS_PER_WORKER;
      while (running.length >= mostTasks || bytes > this.size * BYTES_PER_WORKER) yield await oldest();
    }
    while (running.length > 0) yield await oldest();
  }

  private async run(task: Task): Promise<unknown> {
    const transferList =
      task.type === "ingest" ? [...buffersOf(task.pieces), ...task.pieces.flatMap(({ rest }) => rest ?? [])] : [];
    try {
      return await this.piscina.run(task, { transferList: transferList as never });
    } catch (cause) {
      // An unexpected error's message could quote a payload.
      const reason =
        (cause as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY"
          ? "ran out of memory"
          : "stopped unexpectedly";
      throw new AgentProfError(
        "system",
        `A worker ${reason}. What was stored is safe; run the command again to go on.`,
        { cause },
      );
    }
  }

  close(): Promise<void> {
    return this.piscina.destroy();
  }
}
