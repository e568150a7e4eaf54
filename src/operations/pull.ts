import { hash } from "node:crypto";
import { AgentProfError } from "../model/errors.js";
import { plural } from "../model/format.js";
import { type IngestOptions, type IngestSummary, ingest } from "../stages/ingest/ingest.js";
import type { Page, Patience } from "../stages/pull/api.js";
import { langfuseRemote } from "../stages/pull/langfuse.js";
import { phoenixRemote } from "../stages/pull/phoenix.js";
import { advance, type Position, readLag, resumeFrom } from "../stages/pull/position.js";
import { isoTime, type Period } from "../stages/pull/remote.js";
import { parseMoment } from "../stages/query/scope.js";
import { CARRIAGE_RETURN, LINE_FEED } from "../stages/read/bytes.js";
import { streamPath } from "../stages/read/inputs.js";
import type { Workspace } from "../workspace/workspace.js";

const REMOTES = { langfuse: langfuseRemote, phoenix: phoenixRemote };
const SPACE = 0x20;

export type PullSource = keyof typeof REMOTES;

export interface PullOptions
  extends Pick<IngestOptions, "skipInvalid" | "keepBodies" | "onProgress">,
    Partial<Patience> {
  /** A date, a time or an age such as `7d`. Default: shortly before the last pull ended, or else the beginning. */
  since?: string;
  /** Default: now. */
  until?: string;
  /** The Phoenix project's name or id. */
  project?: string;
}

export interface PullResult {
  source: PullSource;
  /** Null for the beginning. */
  since: string | null;
  until: string;
  page_count: number;
  /** Counts retries too. */
  request_count: number;
  ingest: IngestSummary;
}

/** Streams a server's spans into the store. Pages are held only in memory, and the position moves only on success. */
export async function pull(workspace: Workspace, source: PullSource, options: PullOptions = {}): Promise<PullResult> {
  const { timeoutSeconds = 120, retries = 5, onWait, skipInvalid, keepBodies, onProgress } = options;
  if (!Object.hasOwn(REMOTES, source))
    throw new AgentProfError("usage", `Pull from ${Object.keys(REMOTES).join(" or ")}.`);
  if (!(timeoutSeconds > 0 && timeoutSeconds <= 3600))
    throw new AgentProfError("usage", "--timeout must be above 0 and at most 3600 seconds.");
  if (!(Number.isInteger(retries) && retries >= 0))
    throw new AgentProfError("usage", "--retries must be a whole number, 0 or more.");
  const remote = REMOTES[source](workspace.config, workspace.env, { timeoutSeconds, retries, onWait }, options.project);
  const lag = readLag(remote.lag, `sources.${source}.default_lag`);
  const since = options.since === undefined ? undefined : parseMoment(options.since, "--since");
  const to = options.until === undefined ? Date.now() * 1000 : parseMoment(options.until, "--until");
  if (since !== undefined && since >= to)
    throw new AgentProfError("usage", "--since must be before --until, which is now by default.");

  const name = `${source} pull ${hash("sha256", `${remote.api.base.href} ${remote.project}`).slice(0, 8)}`;
  const saved = await (await workspace.store("write", { create: true })).getState<Position>(name);
  const period: Period = { from: since ?? (saved && saved.until <= to ? resumeFrom(saved, lag) : null), to };

  // The first page is fetched apart, so that a wrong host or key leaves no trace in the store.
  const pages = remote.pages(period);
  let next = await pages.next();
  let pageCount = 0;
  let failure: unknown;
  async function* lines(): AsyncGenerator<Uint8Array | string> {
    try {
      for (; !next.done; next = await pages.next()) {
        pageCount++;
        yield onOneLine(next.value);
        yield "\n";
      }
    } catch (error) {
      failure = error;
    }
  }
  const summary = await ingest(workspace, ["-"], {
    skipInvalid,
    keepBodies,
    onProgress,
    source,
    stdin: lines(),
    stdinName: name,
  });
  if (failure instanceof AgentProfError) {
    const kept = `Stored ${plural(summary.span_count, "span")} so far; run the command again for the rest.`;
    throw new AgentProfError(failure.code, `${failure.message}\n${kept}`);
  }
  if (failure) throw failure;

  const store = await workspace.store("write");
  await store.setState(name, await advance(store, streamPath(name), saved, period));
  return {
    source,
    since: isoTime(period.from) ?? null,
    until: isoTime(to) as string,
    page_count: pageCount,
    request_count: remote.api.requests,
    // A period with no spans is no cause for a warning.
    ingest: summary.row_count + summary.invalid_count === 0 ? { ...summary, warnings: [] } : summary,
  };
}

/** In valid JSON, a line break is only white space. */
function onOneLine({ bytes }: Page): Buffer {
  for (const lineEnd of [LINE_FEED, CARRIAGE_RETURN]) {
    for (let at = bytes.indexOf(lineEnd); at >= 0; at = bytes.indexOf(lineEnd, at)) bytes[at] = SPACE;
  }
  return bytes;
}
