import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { systemCode } from "../../model/errors.js";

/**
 * Working files start with this. They lie beside the store, where the next write clears what a killed command left. A
 * store in a read-only folder can still be read, with them in the system's temporary folder.
 */
export function scratchPrefix(storePath: string): string {
  try {
    accessSync(dirname(storePath), constants.W_OK);
  } catch (error) {
    if (systemCode(error) !== "ENOENT") return join(tmpdir(), "agentprof.tmp-");
  }
  return `${storePath}.tmp-`;
}
