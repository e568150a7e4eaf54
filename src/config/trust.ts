import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isObject, tryParseJson } from "../model/json.js";
import { replaceFile } from "./paths.js";

// A config can name code to run, and anyone can write a config. What the user has agreed to run is therefore noted
// outside the folder, where a clone or a pull cannot put it.

/** A workspace, and the environment that says where its user keeps settings. */
interface TrustPlace {
  root: string;
  env: NodeJS.ProcessEnv;
}

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"'\n]+)["']/g;
/** `require("./rules")` may mean any of these. */
const ENDINGS = ["", ".js", ".json", "/index.js"];

export function trustPath({ root, env }: TrustPlace): string {
  const settings = env.XDG_CONFIG_HOME || env.APPDATA || join(env.HOME || homedir(), ".config");
  return join(settings, "agentprof", "trust", `${hash("sha256", root).slice(0, 32)}.json`);
}

/** The digest of a module's file, and of each file that it imports by a relative path, by their real paths. */
export function moduleDigests(path: string, found = new Map<string, string>()): Map<string, string> {
  if (!existsSync(path) || !statSync(path).isFile()) return found;
  const file = realpathSync(path);
  if (found.has(file)) return found;
  const content = readFileSync(file);
  found.set(file, hash("sha256", content));
  for (const [, imported] of content.toString().matchAll(RELATIVE_IMPORT)) {
    for (const ending of ENDINGS) moduleDigests(resolve(dirname(file), imported + ending), found);
  }
  return found;
}

export function writeTrust(place: TrustPlace, digests: ReadonlyMap<string, string>): void {
  const path = trustPath(place);
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, `${JSON.stringify({ root: place.root, files: Object.fromEntries(digests) }, null, 2)}\n`);
}

/** A file that does not exist cannot run, and passes, so that it is reported as missing. */
export function isTrusted(place: TrustPlace, module: string): boolean {
  const path = trustPath(place);
  const record = existsSync(path) ? tryParseJson(readFileSync(path, "utf8")) : undefined;
  const trusted = isObject(record) && isObject(record.files) ? record.files : {};
  return [...moduleDigests(resolve(place.root, module))].every(([file, digest]) => trusted[file] === digest);
}
