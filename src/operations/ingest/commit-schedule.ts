import type { IngestJob } from "./jobs.js";

/** Commits by size, which bounds what a crash redoes, and by time, so that slow input is made safe too. */
export class CommitSchedule {
  private bytes = 0;
  /** When the oldest work that is not yet committed was done. */
  private since: number | null = null;

  constructor(
    private readonly mostBytes: number,
    private readonly mostSeconds: number,
  ) {}

  /** If it says so, the caller must commit. */
  isDueAfter({ bytes, deliveries }: IngestJob): boolean {
    this.bytes += bytes;
    if (deliveries.length > 0) this.since ??= performance.now();
    if (this.since === null) return false;
    if (this.bytes < this.mostBytes && performance.now() - this.since < 1000 * this.mostSeconds) return false;
    this.bytes = 0;
    this.since = null;
    return true;
  }
}
