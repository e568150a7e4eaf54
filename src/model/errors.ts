export type ErrorCode = "usage" | "config" | "input" | "store" | "store_busy" | "hash_key" | "not_found" | "system";

/** A failure that the user can act on. Its message never holds trace content. */
export class AgentProfError extends Error {
  override readonly name = "AgentProfError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Where in a file something is. Offsets count decompressed bytes. */
export interface Position {
  line: number;
  offset: number;
}

/** What is wrong with one record, or with a file from some point on. The caller adds the file's name. */
export class InputFault extends Error {
  override readonly name = "InputFault";

  constructor(
    cause: string,
    readonly position?: Position,
  ) {
    super(cause);
  }
}

/** The input is well formed, as far as we can tell, but is not a trace format that we know. */
export class UnknownShape extends InputFault {}

/** The file ends inside a record. All that came before it is sound. */
export class Truncated extends InputFault {}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of an operating-system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
}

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

export const NOT_AN_OBJECT = "a record is not a JSON object";
