import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputFault } from "../../model/errors.js";
import { MAX_RECORD_BYTES, TOO_LARGE } from "../../model/limits.js";
import { warnOnce } from "../../record/faults.js";
import { storeExists } from "../../sinks/store/store.js";
import { dataPaths } from "../../workspace/data-folder.js";
import type { Workspace } from "../../workspace/workspace.js";
import { describeSystemError } from "../read/inputs.js";
import { readRunFile } from "./run-file.js";

/** The store's state under this key has each run file's size when it was last read. Run files only grow. */
const READ_SIZES = "recordings";

interface RunFile {
  name: string;
  path: string;
  size: number;
  modified: number;
}

function listRunFiles(root: string): RunFile[] {
  const folder = dataPaths(root).runs;
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const path = join(folder, name);
    const stats = name.endsWith(".jsonl") ? statSync(path, { throwIfNoEntry: false }) : undefined;
    return stats?.isFile() && stats.size > 0 ? [{ name, path, size: stats.size, modified: stats.mtimeMs }] : [];
  });
}

/** Stores the runs that were recorded or have grown since the last call. With none, it takes no write lock. */
export async function pickUpRecordings(workspace: Workspace): Promise<void> {
  const files = listRunFiles(workspace.root);
  if (files.length === 0) return;
  const store = storeExists(workspace.storePath) ? await workspace.store("read") : undefined;
  const sizes = (await store?.getState<Record<string, number>>(READ_SIZES)) ?? {};
  const changed = files.filter(({ name, size }) => sizes[name] !== size);
  if (changed.length === 0) return;

  const written = await workspace.store("write", { create: true });
  if (await ingestRunFiles(workspace, changed)) {
    const newest = changed.reduce((most, { modified }) => Math.max(most, modified), 0);
    // `latest` goes by this time. A recording must not pass a later import just because nobody had looked at it yet.
    await written.db.run(`
      UPDATE imports SET imported_at = make_timestamp(${Math.round(newest * 1000)}::BIGINT)
      WHERE import_id = (SELECT max(import_id) FROM imports)`);
  }
  await written.setState(READ_SIZES, Object.fromEntries(files.map(({ name, size }) => [name, size])));
}

/** False if nothing in them could be stored. */
async function ingestRunFiles(workspace: Workspace, files: readonly RunFile[]): Promise<boolean> {
  const { ingest, IngestError } = await import("../ingest/ingest.js");
  const options = { stdin: documents(files), stdinName: "recorded runs", source: "agent-replay", skipInvalid: true };
  try {
    const { run_count, invalid_count, warnings } = await ingest(workspace, ["-"], options);
    if (invalid_count > 0) warnings.forEach(warnOnce);
    return run_count > 0;
  } catch (error) {
    if (!(error instanceof IngestError)) throw error;
    error.refusals.forEach(warnOnce);
    return false;
  }
}

/** One bad file must not keep every command from working. */
async function* documents(files: readonly RunFile[]): AsyncGenerator<string> {
  for (const { path, size } of files) {
    try {
      if (size > MAX_RECORD_BYTES) throw new InputFault(TOO_LARGE);
      const document = await readRunFile(path);
      if (document) yield `${JSON.stringify(document)}\n`;
    } catch (error) {
      warnOnce(`${path} was skipped: ${error instanceof InputFault ? error.message : describeSystemError(error)}.`);
    }
  }
}
