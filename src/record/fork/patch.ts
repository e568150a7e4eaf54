import { isObject } from "../../model/json.js";
import type { RunStep } from "../../model/run-document.js";
import { locate } from "../pointer.js";

export interface Patch {
  /** The step returns this, and is not executed. */
  result?: unknown;
  /** The step throws this message, and is not executed. */
  error?: string;
  /** A tool's arguments, or a retrieval's query. */
  input?: unknown;
  /** A model call's whole prompt. */
  prompt?: unknown;
  /** A model call's system prompt. */
  system?: string;
  model?: string;
  /** What a memory read returns, or a memory write stores. */
  value?: unknown;
  /** By tool name: what it returns from the fork point on, instead of running. */
  mocks?: Record<string, unknown>;
  /** Originals of redacted values: by place, as in `tool_call_2/output/email`, or by placeholder, as in `[EMAIL]`. */
  values?: Record<string, unknown>;
}

export const STEP_PATCH_KEYS = ["result", "error", "input", "prompt", "system", "model", "value"] as const;

export function changesStep(patch: Patch): boolean {
  return STEP_PATCH_KEYS.some((key) => patch[key] !== undefined);
}

const PROMPT_KEYS = ["messages", "contents", "input", "prompt"];

/** A request is an object, a list of messages or text. */
export function patchRequest(request: unknown, { prompt, system, model }: Patch): unknown {
  if (!isObject(request)) return withSystem(prompt ?? request, system);
  const patched = { ...request };
  const promptKey = PROMPT_KEYS.find((key) => key in request) ?? "messages";
  const systemKey = ["system", "instructions"].find((key) => key in request);
  if (model !== undefined) patched.model = model;
  if (systemKey && system !== undefined) patched[systemKey] = system;
  patched[promptKey] = withSystem(prompt ?? request[promptKey], systemKey ? undefined : system);
  return patched;
}

function withSystem(prompt: unknown, content: string | undefined): unknown {
  if (content === undefined) return prompt;
  if (!Array.isArray(prompt)) return `${content}\n\n${prompt}`;
  const [first, ...rest] = prompt;
  const isSystem = isObject(first) && (first.role === "system" || first.role === "developer");
  return isSystem ? [{ ...first, content }, ...rest] : [{ role: "system", content }, ...prompt];
}

export function isPlaceholderKey(key: string): boolean {
  return /^[[«]/.test(key);
}

/** The step with the patch's originals put back into its result. */
export function withValues(step: RunStep, values: Patch["values"] = {}): RunStep {
  const supplied = structuredClone({ output: step.output, error: step.error });
  const entries = Object.entries(values);
  for (const [key, value] of entries) {
    const place = key.startsWith(`${step.step_id}/`) && locate(supplied, key.slice(step.step_id.length));
    if (place) place.holder[place.key] = value;
  }
  const fill = (_: string, item: unknown): unknown => {
    let filled = item;
    for (const [key, value] of entries) {
      if (typeof filled !== "string" || !isPlaceholderKey(key)) continue;
      filled = filled === key ? value : filled.replaceAll(key, () => String(value));
    }
    return filled;
  };
  return { ...step, ...JSON.parse(JSON.stringify(supplied), fill) };
}
