import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const CONFIG_FILE = "agentprof.yml";

export function dataPaths(root: string): Record<"folder" | "key" | "privacy" | "runs" | "lessons" | "exports", string> {
  const folder = join(root, ".agentprof");
  return {
    folder,
    key: join(folder, "hash.key"),
    privacy: join(folder, "privacy.json"),
    runs: join(folder, "runs"),
    lessons: join(folder, "lessons"),
    exports: join(folder, "exports.jsonl"),
  };
}

export function createDataFolder(root: string): void {
  const { folder } = dataPaths(root);
  mkdirSync(folder, { recursive: true });
  const ignore = join(folder, ".gitignore");
  if (!existsSync(ignore)) writeFileSync(ignore, "*\n");
}

/** For files that running agents read: they see the old content or the new, never a part. */
export function replaceFile(path: string, content: string, mode?: number): void {
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  writeFileSync(draft, content, { mode });
  renameSync(draft, path);
}

export function storeExists(path: string): boolean {
  return Boolean(statSync(path, { throwIfNoEntry: false })?.size);
}

/** The file by which a folder is known as an exported store. */
export const MARKER_FILE = "agentprof-export.json";
