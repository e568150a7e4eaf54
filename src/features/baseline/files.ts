import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { BaseConfig } from "../../config/settings.js";
import type { Baseline } from "../../model/baseline/baseline.js";
import { BASELINE_VERSION, baselineSchema } from "../../model/baseline/schema.js";
import { AgentProfError } from "../../model/errors.js";
import { toJson } from "../../model/json-text.js";
import { readVersionedFile } from "../../model/versioned-file.js";

interface Project {
  root: string;
  config: BaseConfig;
}

function baselinesFolder({ root, config }: Project): string {
  return resolve(root, config.budgets.baselines_dir);
}

/** A reference with a slash, or that ends in `.json`, is a path. Any other is a name. */
export function baselinePath(workspace: Project, reference: string): string {
  if (/[\\/]|\.json$/i.test(reference)) return resolve(workspace.root, reference);
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.+-]{0,127}$/u.test(reference))
    return join(baselinesFolder(workspace), `${reference}.json`);
  throw new AgentProfError(
    "usage",
    "A baseline's name is up to 128 letters, digits, dots, underscores and dashes, and starts with a letter or digit.",
  );
}

export function baselineFiles(workspace: Project): string[] {
  const folder = baselinesFolder(workspace);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.json$/.test(name)) : [];
  return names.sort().map((name) => join(folder, name));
}

export function readBaseline(path: string): Baseline {
  if (!existsSync(path))
    throw new AgentProfError("not_found", `There is no baseline at ${path}. See \`agentprof baseline list\`.`);
  return readVersionedFile(path, {
    what: "a baseline",
    version: BASELINE_VERSION,
    schema: baselineSchema,
    remedy: "Restore it, or save it again with `agentprof baseline save --force`.",
  });
}

/** Each innermost object takes one line, so that the file is short and a change to it is easy to review. */
export function writeBaseline(path: string, baseline: Baseline): void {
  const text = toJson(baseline).replace(/\{\n[^{}[\]]*\}/g, (object) => object.replace(/\n */g, " "));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.tmp`, `${text}\n`);
  renameSync(`${path}.tmp`, path);
}
