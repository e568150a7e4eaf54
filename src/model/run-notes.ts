import { isObject, type JsonObject } from "./json.js";

// What the recorder adds to Agent Replay's format. It lives under `metadata.agentprof`, which any reader keeps.

/** A place where redaction changed a value, with HMACs of what stood there. */
export interface MaskedValue {
  /** A JSON Pointer into the step or the run. */
  pointer: string;
  /** One for each placeholder in the text; null where the original had that very placeholder. */
  digests?: (string | null)[];
  /** Of the whole value, when the change is more than placeholders. */
  whole?: string;
}

export interface StepNotes {
  /** The HMAC of the call's type, name and input before redaction. */
  digest?: string;
  masked?: MaskedValue[];
  /** Only wrapped calls have one. */
  duration_ms?: number;
  /** The properties of a thrown error that agents branch on. */
  thrown?: JsonObject;
  returned_undefined?: boolean;
  /** In a fork, the step of the parent run that this one stands for. */
  replays?: string;
  /** Where the result came from, if the call was not executed. */
  served?: "recording" | "patch" | "mock";
  /** The run and step in which a served call was really executed. */
  executed_in?: string;
  executed_as?: string;
}

export interface RunNotes {
  /** The HMAC of the agent's name and task. */
  digest?: string;
  /** Tells whether two runs' HMACs were made with one key. */
  hashed_with?: string;
  masked?: MaskedValue[];
  parent_run?: string;
  /** Absent in a replay. */
  from_step?: string;
  /** The keys of the patch. */
  patched?: string[];
}

const isText = (value: unknown): boolean => typeof value === "string";
const listOf = (test: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(test);
const isMasked = (item: unknown): boolean =>
  isObject(item) &&
  isText(item.pointer) &&
  (isText(item.whole) || listOf((digest) => digest === null || isText(digest))(item.digests));

const CHECKS: Partial<Record<string, (value: unknown) => boolean>> = {
  masked: listOf(isMasked),
  duration_ms: (value) => typeof value === "number" && value >= 0 && value < 1e11,
  thrown: isObject,
  returned_undefined: (value) => value === true,
  patched: listOf(isText),
};

/** An imported file may hold anything here, so a note of the wrong type is left out. */
function readNotes({ metadata }: { metadata?: unknown }): JsonObject {
  const notes = isObject(metadata) && isObject(metadata.agentprof) ? metadata.agentprof : {};
  return Object.fromEntries(
    Object.entries(notes).filter(([key, value]) => (Object.hasOwn(CHECKS, key) ? CHECKS[key] : isText)?.(value)),
  );
}

export const stepNotes: (step: { metadata?: unknown }) => StepNotes = readNotes;
export const runNotes: (run: { metadata?: unknown }) => RunNotes = readNotes;
