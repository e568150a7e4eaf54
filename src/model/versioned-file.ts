import { readFileSync } from "node:fs";
import type { ZodType } from "zod";
import { AgentProfError, systemCode } from "./errors.js";
import { isObject } from "./json.js";

export interface FileFormat<T> {
  /** As in "is not …". */
  what: string;
  version: number;
  schema: ZodType<T>;
  remedy: string;
}

/** Reads a JSON file that agentprof wrote, and that people then copy, commit and sometimes edit. */
export function readVersionedFile<T>(path: string, { what, version, schema, remedy }: FileFormat<T>): T {
  const invalid = (why: string): AgentProfError =>
    new AgentProfError("input", `${path} is not ${what}: ${why}. ${remedy}`);
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw invalid(systemCode(error) ? `it cannot be read (${systemCode(error)})` : "it is not JSON in UTF-8");
  }
  if (isObject(value) && typeof value.version === "number" && value.version > version) {
    throw new AgentProfError("input", `${path} was written by a newer agentprof. Upgrade to read it.`);
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw invalid(`${result.error.issues[0]?.path.join(".") || "the top level"} is missing or wrong`);
}
