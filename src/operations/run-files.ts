import { resolve } from "node:path";
import { AgentProfError } from "../model/errors.js";
import { stringifyExact } from "../model/exact-json.js";
import type { RunDocument } from "../model/run-document.js";
import { toOtlp } from "../sinks/otlp.js";
import { freshStore } from "../stages/analyze/refresh.js";
import { IngestError, type IngestOptions, type IngestSummary, ingest } from "../stages/ingest/ingest.js";
import { runDocument, sanitizeRun } from "../stages/runs/document.js";
import { loadRun, type StoredRun } from "../stages/runs/load.js";
import { resolveRun } from "../stages/runs/resolve.js";
import { isSqlite, readSqliteRuns } from "../stages/runs/sqlite.js";
import { protectionFor } from "../workspace/protection.js";
import type { Workspace } from "../workspace/workspace.js";

export interface ImportOptions extends IngestOptions {
  /** Replace recorded runs whose ids are taken, instead of refusing the file. */
  overwrite?: boolean;
}

/** Imports Agent Replay's JSON or SQLite file, or any file that `ingest` reads, whole or not at all. */
export async function importRuns(
  workspace: Workspace,
  path: string,
  options: ImportOptions = {},
): Promise<IngestSummary> {
  const settings = { ...options, reread: true, refuseKnownRuns: !options.overwrite };
  const file = resolve(workspace.root, path);
  if (path === "-" || !isSqlite(file)) return ingest(workspace, [path], settings);
  try {
    return await ingest(workspace, ["-"], { ...settings, stdin: readSqliteRuns(file, path) });
  } catch (error) {
    if (!(error instanceof IngestError)) throw error;
    // The runs went in as lines of a stream.
    throw new AgentProfError(
      "input",
      error.message.replace(/^standard input(?:, line (\d+) \(byte \d+\))?/, (_, line) =>
        line ? `${path}, run ${line}` : path,
      ),
    );
  }
}

export async function openRun(
  workspace: Workspace,
  reference?: string,
): Promise<{ run: StoredRun; document: RunDocument }> {
  const { db } = await freshStore(workspace);
  const run = await loadRun(db, await resolveRun(db, reference));
  return { run, document: await runDocument(db, run) };
}

export async function sanitizedRun(workspace: Workspace, reference?: string): Promise<RunDocument> {
  return sanitizeRun((await openRun(workspace, reference)).document, protectionFor(workspace, false));
}

/** As Agent Replay writes it: indented by two, in ASCII. */
function documentText(document: object): string {
  return `${stringifyExact(document, 2).replace(/[\u007f-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}

/** A run as text. For a recorded run, importing the `json` form and exporting it again gives the same bytes. */
export async function exportRun(
  workspace: Workspace,
  reference?: string,
  format: "json" | "otlp" = "json",
): Promise<string> {
  const { run, document } = await openRun(workspace, reference);
  return documentText(format === "otlp" ? toOtlp(run, document) : document);
}

/** The `json` export, redacted again under today's config and ignore file. The store is not changed. */
export async function sanitize(workspace: Workspace, reference?: string): Promise<string> {
  return documentText(await sanitizedRun(workspace, reference));
}
