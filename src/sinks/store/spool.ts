import { randomBytes } from "node:crypto";
import { type FileHandle, open, rm } from "node:fs/promises";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { MEGABYTE } from "../../model/limits.js";

/** A reader that has left the process idle for this long in all is slow. One that is merely busy is not. */
const MOST_IDLE_MILLISECONDS = 500;
const POLL_MILLISECONDS = 50;
/** Past this the writer waits for the reader after all, so that an endless query cannot fill the disk. */
const MOST_BYTES = 2048 * MEGABYTE;

type Entry<Item> = { item: Item } | { start: number; length: number };

/**
 * Hands items from a writer that should finish soon to a reader that may be slow. While the reader keeps up they pass
 * directly; after that they wait in a file that has no name.
 */
export class Spool<Item> {
  private readonly entries: Entry<Item>[] = [];
  private file: FileHandle | undefined;
  private bytes = 0;
  private idleMilliseconds = 0;
  private ending: { error?: unknown } | undefined;
  private isAbandoned = false;
  private announce = (): void => {};
  private changed = this.nextChange();

  constructor(private readonly pathPrefix: string) {}

  /** Ends when every item is with the reader or in the file, or the reader has gone. A failure goes to the reader. */
  async fill(items: AsyncIterable<Item>): Promise<void> {
    try {
      for await (const item of items) {
        await this.waitForReader();
        if (this.isAbandoned) break;
        this.entries.push(this.entries.length === 0 ? { item } : await this.write(item));
        this.announce();
      }
      this.ending = {};
    } catch (error) {
      this.ending = { error };
    }
    this.announce();
  }

  async *read(): AsyncGenerator<Item> {
    for (;;) {
      const entry = this.entries.shift();
      if (entry) {
        this.announce();
        yield "item" in entry ? entry.item : await this.readBack(entry);
      } else if (!this.ending) await this.changed;
      else if ("error" in this.ending) throw this.ending.error;
      else return;
    }
  }

  /** The reader wants no more. */
  abandon(): void {
    this.isAbandoned = true;
    this.announce();
  }

  /** Call when both sides have ended. */
  async close(): Promise<void> {
    await this.file?.close();
  }

  private async waitForReader(): Promise<void> {
    const mustWait = (): boolean => this.idleMilliseconds < MOST_IDLE_MILLISECONDS || this.bytes > MOST_BYTES;
    while (this.entries.length > 0 && !this.isAbandoned && mustWait()) {
      const { idle } = performance.eventLoopUtilization();
      await Promise.race([this.changed, sleep(POLL_MILLISECONDS)]);
      this.idleMilliseconds += performance.eventLoopUtilization().idle - idle;
    }
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.announce = () => {
        this.changed = this.nextChange();
        resolve();
      };
    });
  }

  private async write(item: Item): Promise<Entry<Item>> {
    if (!this.file) {
      const path = `${this.pathPrefix}spool-${randomBytes(6).toString("hex")}`;
      this.file = await open(path, "ax+", 0o600);
      await rm(path);
    }
    const bytes = serialize(item);
    await this.file.appendFile(bytes);
    this.bytes += bytes.length;
    return { start: this.bytes - bytes.length, length: bytes.length };
  }

  private async readBack({ start, length }: { start: number; length: number }): Promise<Item> {
    const { buffer } = await (this.file as FileHandle).read(Buffer.allocUnsafeSlow(length), 0, length, start);
    return deserialize(buffer);
  }
}
