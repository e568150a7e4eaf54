import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { PrivacySettings } from "./config.js";
import type { Workspace } from "./workspace.js";

/** Everything that decides what is kept of a payload. */
export interface Protection {
  privacy: PrivacySettings;
  keepBodies: boolean;
  /** Facts are still taken, but no body or preview is stored. */
  metadataOnly: boolean;
  /** Globs for keys whose values are masked, from `.agent-replayignore`. */
  ignoredKeys: string[];
}

const IGNORE_FILE = ".agent-replayignore";

export function protectionFor(
  { config, env, root }: Pick<Workspace, "config" | "env" | "root">,
  keepBodies: boolean,
): Protection {
  const isTrue = (value: string): boolean => /^(1|true|yes|on)$/i.test(value.trim());
  const metadataOnly = isTrue(env.AGENT_REPLAY_METADATA_ONLY ?? "") || !isTrue(env.AGENT_REPLAY_CAPTURE_BODIES ?? "1");
  const files = [root, env.AGENT_REPLAY_HOME]
    .flatMap((folder) => (folder ? [join(folder, IGNORE_FILE)] : []))
    .filter(existsSync);
  const lines = files.flatMap((file) => readFileSync(file, "utf8").split(/[\r\n]+/)).map((line) => line.trim());
  return {
    privacy: config.privacy,
    keepBodies,
    metadataOnly,
    ignoredKeys: lines.filter((line) => line !== "" && !line.startsWith("#")),
  };
}
