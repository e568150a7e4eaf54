import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Workspace, withWorkspace } from "../src/index.js";

/** Runs `work` in an empty workspace that is deleted afterwards. */
export async function inScratchWorkspace<T>(work: (workspace: Workspace) => Promise<T>): Promise<T> {
  const root = mkdtempSync(join(tmpdir(), "agentprof-check-"));
  try {
    return await withWorkspace({ root, env: {} }, work);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
