import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { AgentProfError, systemCode } from "../../model/errors.js";

export interface Input {
  /** As the user would write it, for messages. */
  label: string;
  /** Absolute; for standard input, `-` and any name that it was given. */
  path: string;
  /** Null for a pipe, which can be read only once. */
  file: { size: number; modified: number } | null;
  /** Found by walking a folder, where files that are not exports are to be expected. */
  found: boolean;
}

export interface Listing {
  inputs: Input[];
  /** Folders that were left unopened, because they are read as a whole. */
  bundles: string[];
}

export interface ListOptions {
  cwd: string;
  storePath: string;
  stdinName?: string;
  isBundle(folder: string): boolean;
}

/** Packages, and the outputs of commands that Claude Code keeps beside a transcript. Either may hold any JSON. */
const NEVER_TRACES = new Set(["node_modules", "tool-results"]);

const CAUSES: Partial<Record<string, string>> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EACCES: "permission denied",
};

export function describeSystemError(error: unknown): string {
  const code = systemCode(error);
  if (!code) throw error;
  return CAUSES[code] ?? `cannot be read (${code})`;
}

export function streamPath(name = ""): string {
  return `-${name}`;
}

/** Expands folders, in name order, leaving out hidden entries. No file comes twice. */
export function listInputs(paths: readonly string[], { cwd, storePath, stdinName, isBundle }: ListOptions): Listing {
  const inputs = new Map<string, Input>();
  const folders = new Set<string>();
  const bundles = new Set<string>();

  const add = (label: string, path: string, stats: Stats, found: boolean): void => {
    // Closing any descriptor of the store would release this process's lock on it.
    if (path.startsWith(storePath)) return;
    if (stats.isFile()) {
      const file = { size: stats.size, modified: stats.mtimeMs };
      if (!found || !inputs.has(path)) inputs.set(path, { label, path, file, found });
    } else if (!stats.isDirectory()) {
      if (!found) inputs.set(path, { label, path, file: null, found });
    } else if (isBundle(path)) bundles.add(path);
    else if (!folders.has(path)) {
      folders.add(path);
      const entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      for (const entry of entries.filter(({ name }) => !name.startsWith(".") && !NEVER_TRACES.has(name))) {
        const child = join(path, entry.name);
        const target = statSync(child, { throwIfNoEntry: false });
        if (target) add(join(label, entry.name), entry.isSymbolicLink() ? realpathSync(child) : child, target, true);
      }
    }
  };

  for (const label of paths) {
    try {
      if (label === "-") {
        inputs.set(label, {
          label: stdinName ?? "standard input",
          path: streamPath(stdinName),
          file: null,
          found: false,
        });
        continue;
      }
      const path = resolve(cwd, label);
      const stats = statSync(path);
      add(label, stats.isFile() || stats.isDirectory() ? realpathSync(path) : path, stats, false);
    } catch (error) {
      throw new AgentProfError("input", `${label}: ${describeSystemError(error)}`);
    }
  }
  return { inputs: [...inputs.values()], bundles: [...bundles] };
}
