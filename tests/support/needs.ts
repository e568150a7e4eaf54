import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { findChromium } from "../../scripts/chromium.js";

function isPresent(name) {
  if (name === "chromium") return findChromium() !== undefined;
  if (isAbsolute(name)) return existsSync(name);
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, name)));
}

/**
 * Options that skip a test or a suite where a program, or a file given by its absolute path, is missing:
 * `test("…", needs("python3"), () => …)`. A new program must also be installed by `.ci/run`, which allows no skip.
 */
export function needs(name) {
  return isPresent(name) ? {} : { skip: true, meta: { missing: name } };
}
