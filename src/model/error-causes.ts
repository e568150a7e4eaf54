import { AgentProfError, errorMessage } from "./errors.js";

// DuckDB, SQLite and V8 tell their failures apart only by their words. This is the one place that reads them.

const CAUSES = {
  disk_full: /no space left|ENOSPC|file too large|disk quota/i,
  out_of_memory: /^(Failed to [\w ]+: )?Out of Memory/,
  file_locked: /Could not set lock|already open in|used by another process/i,
  unwritable: /EACCES|EPERM|EROFS|Permission denied|Read-only file system|Operation not permitted|Access is denied/,
  not_duckdb: /not a valid DuckDB|version number|sqlite|Could not read enough/i,
  unreadable_rows: /^(Invalid( Input)?|Binder|Conversion) Error|TProtocol|ZSTD/i,
  missing_table: /no such (table|column)/,
  stack_overflow: /^Maximum call stack/,
};

export function isCausedBy(error: unknown, cause: keyof typeof CAUSES): boolean {
  return !(error instanceof AgentProfError) && CAUSES[cause].test(errorMessage(error));
}

/** A failure of the machine in the user's terms. Null for any other error. */
export function machineFailure(error: unknown): AgentProfError | null {
  const failure = (message: string): AgentProfError => new AgentProfError("system", message, { cause: error });
  if (isCausedBy(error, "disk_full"))
    return failure("The disk is full. What was stored is safe: free some space, and run the command again to go on.");
  if (isCausedBy(error, "out_of_memory"))
    return failure("The memory budget ran out. What was stored is safe; try a larger --memory.");
  return null;
}
