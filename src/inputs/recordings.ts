import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { dataPaths, replaceFile } from "../config/paths.js";
import { describeSystemError, InputFault } from "../model/errors.js";
import { MAX_RECORD_BYTES, TOO_LARGE } from "../model/limits.js";
import { warnOnce } from "../record/faults.js";
import { readRunFile } from "../record/run-file.js";
import type { Store } from "../sinks/store/store.js";
import type { Input } from "./input.js";
import { streamInput } from "./input.js";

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

/** The runs that were recorded or have grown since the store last read them. Null if there are none. */
export async function newRecordings(root: string, store: Store | undefined): Promise<Input | null> {
  const files = listRunFiles(root);
  if (files.length === 0) return null;
  const sizes = (await store?.getState<Record<string, number>>(READ_SIZES)) ?? {};
  const changed = files.filter(({ name, size }) => sizes[name] !== size);
  if (changed.length === 0) return null;
  return {
    ...streamInput("recorded runs", () => documents(changed)),
    // A recording must not become `latest` over a later import just because nobody had looked at it yet.
    producedAt: Math.round(1000 * changed.reduce((newest, { modified }) => Math.max(newest, modified), 0)),
    // Also when they were refused, or every command would try again.
    acknowledge: (into) => into.setState(READ_SIZES, Object.fromEntries(files.map(({ name, size }) => [name, size]))),
  };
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

/** Passes each run file's text through `change`. One that the store had read stays read. Returns how many changed. */
export async function rewriteRecordings(root: string, store: Store, change: (text: string) => string): Promise<number> {
  const sizes = (await store.getState<Record<string, number>>(READ_SIZES)) ?? {};
  let changed = 0;
  for (const { name, path } of listRunFiles(root)) {
    let before: Buffer;
    let after: string;
    // An agent may still be appending to it.
    do {
      before = readFileSync(path);
      after = change(before.toString());
    } while (statSync(path).size !== before.length);
    if (after === before.toString()) continue;
    replaceFile(path, after, 0o600);
    if (sizes[name] === before.length) sizes[name] = Buffer.byteLength(after);
    changed++;
  }
  if (changed > 0) await store.setState(READ_SIZES, sizes);
  return changed;
}
