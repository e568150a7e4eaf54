import { hash } from "node:crypto";
import { CARRIAGE_RETURN, LINE_FEED } from "../../model/bytes.js";
import type { Micros } from "../../model/span.js";
import type { Store } from "../../sinks/store/store.js";
import type { Input, InputContent } from "../input.js";
import { streamPath } from "../input.js";
import type { Page } from "./api.js";
import type { PullPosition } from "./position.js";
import { advance, resumeFrom } from "./position.js";
import type { Period, Remote } from "./remote.js";

const SPACE = 0x20;

/** One period of a server's spans, a page to a line. Pages are held only in memory. */
export class PullInput implements Input {
  readonly label: string;
  readonly path: string;
  readonly version = null;
  readonly content: InputContent = { type: "stream", open: () => this.lines() };
  pageCount = 0;
  /** What ended the pull early. The pages before it are stored, and the position stays where it was. */
  failure: unknown;

  private constructor(
    name: string,
    readonly period: Period,
    private readonly saved: PullPosition | undefined,
    private readonly pages: AsyncGenerator<Page>,
    private readonly first: IteratorResult<Page>,
  ) {
    this.label = name;
    this.path = streamPath(name);
  }

  /** With no `since`, it goes on from the saved position. The first page is fetched here, to fail before any import. */
  static async start(
    store: Store,
    source: string,
    remote: Remote,
    since: Micros | undefined,
    to: Micros,
  ): Promise<PullInput> {
    const name = `${source} pull ${hash("sha256", `${remote.api.base.href} ${remote.project}`).slice(0, 8)}`;
    const saved = await store.getState<PullPosition>(name);
    const period = { from: since ?? (saved && saved.until <= to ? resumeFrom(saved, remote.lag) : null), to };
    const pages = remote.pages(period);
    return new PullInput(name, period, saved, pages, await pages.next());
  }

  async acknowledge(store: Store, isStored: boolean): Promise<void> {
    if (isStored && !this.failure)
      await store.setState(this.label, await advance(store, this.path, this.saved, this.period));
  }

  private async *lines(): AsyncGenerator<Uint8Array | string> {
    try {
      for (let next = this.first; !next.done; next = await this.pages.next()) {
        this.pageCount++;
        yield onOneLine(next.value);
        yield "\n";
      }
    } catch (error) {
      this.failure = error;
    }
  }
}

/** In valid JSON, a line break is only white space. */
function onOneLine({ bytes }: Page): Buffer {
  for (const lineEnd of [LINE_FEED, CARRIAGE_RETURN]) {
    for (let at = bytes.indexOf(lineEnd); at >= 0; at = bytes.indexOf(lineEnd, at)) bytes[at] = SPACE;
  }
  return bytes;
}
