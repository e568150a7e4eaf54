import { Piscina } from "piscina";
import { AgentProfError } from "../model/errors.js";
import type { ResultOf, Task } from "./messages.js";

/** Parsed payloads die young. A larger young generation lets them do so without being copied. */
const YOUNG_GENERATION_MB = 48;

/** Enough to keep workers busy while the main thread commits; with the size of a task, this bounds memory. */
const TASKS_IN_FLIGHT_PER_WORKER = 4;

export class Pool {
  private readonly piscina: Piscina;

  constructor(readonly size: number) {
    this.piscina = new Piscina({
      filename: new URL("./entry.js", import.meta.url).href,
      minThreads: 1,
      maxThreads: size,
      // A second task waits in the worker, so that it need not wait for a busy main thread.
      concurrentTasksPerWorker: 2,
      idleTimeout: 60_000,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
  }

  /** Runs jobs in parallel, a bounded number at a time, and yields each with its result in the order given. */
  async *map<Job extends { task: Task }>(
    jobs: AsyncIterable<Job> | Iterable<Job>,
  ): AsyncGenerator<[Job, ResultOf<Job["task"]>]> {
    const running: Promise<[Job, ResultOf<Job["task"]>]>[] = [];
    for await (const job of jobs) {
      const result = this.run(job.task).then((value): [Job, ResultOf<Job["task"]>] => [
        job,
        value as ResultOf<Job["task"]>,
      ]);
      // A later job may fail while an earlier one is awaited; its turn comes.
      result.catch(() => {});
      running.push(result);
      if (running.length >= this.size * TASKS_IN_FLIGHT_PER_WORKER) yield await (running.shift() as typeof result);
    }
    for (let next = running.shift(); next; next = running.shift()) yield await next;
  }

  private async run(task: Task): Promise<unknown> {
    const transferList =
      task.type === "ingest" ? task.pieces.map(({ chunk }) => chunk.bytes.buffer as ArrayBuffer) : [];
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
