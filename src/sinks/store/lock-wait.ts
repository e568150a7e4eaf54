import { setTimeout as sleep } from "node:timers/promises";
import type { Abortable } from "../../model/abort.js";
import { isCausedBy } from "../../model/error-causes.js";
import { AgentProfError } from "../../model/errors.js";
import { formatDuration } from "../../model/format.js";

export interface WaitOptions extends Abortable {
  /** How long to wait for another program to let go of the store. */
  waitSeconds: number;
  onWait(message: string): void;
}

/** Thrown by an attempt that should be made again. */
export class StoreTaken extends Error {}

const FIRST_PAUSE_MILLISECONDS = 20;
const LONGEST_PAUSE_MILLISECONDS = 400;

/** DuckDB cannot wait for its file lock, so the attempt is repeated. */
export async function whenUnlocked<T>(path: string, options: WaitOptions, attempt: () => Promise<T>): Promise<T> {
  const { waitSeconds, onWait, signal } = options;
  const deadline = performance.now() + 1000 * waitSeconds;
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof StoreTaken) && !isCausedBy(error, "file_locked")) throw error;
    }
    if (performance.now() >= deadline) {
      const waited = waitSeconds > 0 ? ` after ${formatDuration(1000 * waitSeconds)}` : "";
      throw new AgentProfError(
        "store_busy",
        `The store is busy: another program still has ${path} open${waited}. Close it, or pass a longer --wait.`,
      );
    }
    if (tries === 0)
      onWait(`Another program is using the store. Waiting for it, up to ${formatDuration(1000 * waitSeconds)}.`);
    // At random, so that commands which started together do not keep meeting.
    const pause = Math.min(LONGEST_PAUSE_MILLISECONDS, FIRST_PAUSE_MILLISECONDS * 1.5 ** tries) * (0.5 + Math.random());
    await sleep(pause, undefined, { signal });
  }
}
