import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { moduleDigests, trustPath, writeTrust } from "../config/trust.js";
import { AgentProfError } from "../model/errors.js";
import type { Workspace } from "./workspace/workspace.js";

export interface TrustResult {
  /** The plugins, and the files that they import by relative paths. */
  files: string[];
  /** Where that is noted. */
  path: string;
}

/** Lets the config's plugins run, for as long as their files stay as they are. */
export function trust(workspace: Workspace, { revoke = false }: { revoke?: boolean } = {}): TrustResult {
  const digests = new Map<string, string>();
  for (const module of revoke ? [] : workspace.config.analyzers.plugins.modules) {
    const path = resolve(workspace.root, module);
    if (!existsSync(path)) throw new AgentProfError("config", `There is no plugin file ${module}.`);
    moduleDigests(path, digests);
  }
  writeTrust(workspace, digests);
  return { files: [...digests.keys()], path: trustPath(workspace) };
}
