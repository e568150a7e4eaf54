import { isObject, type JsonObject } from "../model/json.js";
import { attempt } from "./faults.js";
import { type Patch, patchRequest } from "./fork/patch.js";
import { activeFork, type WrappedCall } from "./fork/session.js";
import { type Callable, runLive, serve } from "./invoke.js";
import { scope, textOf } from "./recording.js";
import { snapshot } from "./snapshot.js";
import type { Metadata, StepType } from "./types.js";

export type Wrapped<Args extends unknown[], Result> = (...args: Args) => Promise<Awaited<Result>>;

export interface WrapOptions {
  /** Stored on each step. */
  metadata?: Metadata;
}

/** How one kind of function appears as a step. */
interface Shape extends WrapOptions {
  type: StepType;
  /** What `--allow` and a patch's mocks call it. */
  label: string;
  hasSideEffects?: boolean;
  describe(args: unknown[]): { name: unknown; input: unknown };
  patch?(args: unknown[], patch: Patch): unknown[];
  usage?: Callable["usage"];
}

function wrap<Args extends unknown[], Result>(
  shape: Shape,
  original: (...args: Args) => Result,
): Wrapped<Args, Result> {
  const { type, label, metadata, hasSideEffects = false, usage } = shape;
  const describe = (args: unknown[]): WrappedCall => {
    const { name = label, input = null } =
      attempt("A call's input could not be read", () => shape.describe(args)) ?? {};
    const namesModel = isObject(args[0]) && "model" in args[0];
    return { type, name: textOf(name), input: snapshot(input), metadata, label, hasSideEffects, namesModel };
  };
  return async function (this: unknown, ...given: Args): Promise<Awaited<Result>> {
    const recording = scope.getStore()?.recording;
    const fork = activeFork();
    let args: unknown[] = given;
    const callable = { usage, execute: () => original.apply(this, args as Args) };
    if (!fork)
      return (await (recording ? runLive(recording, describe(args), callable) : callable.execute())) as Awaited<Result>;

    let call = describe(args);
    const decision = await fork.decide(recording, call);
    if (decision.patch && shape.patch) {
      args = shape.patch(args, decision.patch);
      call = describe(args);
    }
    const { served = fork.admit(call), notes } = decision;
    if (served) return serve(recording, call, served, notes) as Awaited<Result>;
    return (await (recording ? runLive(recording, call, callable, notes) : callable.execute())) as Awaited<Result>;
  };
}

export interface ModelOptions<Result> extends WrapOptions {
  provider?: string;
  /** For requests that name no model. */
  model?: string;
  /** Default: the model. */
  name?: string;
  /** Default: the result's `usage`. */
  usage?: (result: Result) => object | null | undefined;
}

/** The first argument is the request: `{model, messages, …}`, a list of messages or a prompt. The rest are not recorded. */
export function wrapModel<Args extends [unknown, ...unknown[]], Result>(
  call: (...args: Args) => Result,
  { provider, model, name, usage, metadata }: ModelOptions<Awaited<Result>> = {},
): Wrapped<Args, Result> {
  const shape: Shape = {
    type: "llm_call",
    label: name ?? model ?? "llm_call",
    metadata,
    describe([request]) {
      const input = { provider: provider ?? null, model, ...(isObject(request) ? request : { messages: request }) };
      return { name: name ?? input.model, input };
    },
    patch: ([request, ...rest], patch) => [patchRequest(request, patch), ...rest],
    usage: (result) => (usage ? usage(result as Awaited<Result>) : (result as JsonObject | null)?.usage),
  };
  return wrap(shape, call);
}

export interface ToolOptions extends WrapOptions {
  /** Lets a fork run it unasked. Any other tool is taken to have side effects. */
  readOnly?: boolean;
}

/** The step's input is the one argument, or a list of several. */
export function wrapTool<Args extends unknown[], Result>(
  name: string,
  call: (...args: Args) => Result,
  { readOnly = false, metadata }: ToolOptions = {},
): Wrapped<Args, Result> {
  const shape: Shape = {
    type: "tool_call",
    label: name,
    metadata,
    hasSideEffects: !readOnly,
    describe: (args) => ({ name, input: args.length > 1 ? args : (args[0] ?? {}) }),
    patch(args, { input }) {
      if (input === undefined) return args;
      return args.length > 1 && Array.isArray(input) ? input : [input, ...args.slice(1)];
    },
  };
  return wrap(shape, call);
}

export function wrapRetrieval<Args extends [unknown, ...unknown[]], Result>(
  name: string,
  search: (...args: Args) => Result,
  { metadata }: WrapOptions = {},
): Wrapped<Args, Result> {
  const shape: Shape = {
    type: "retrieval",
    label: name,
    metadata,
    describe: ([query, ...options]) => ({ name, input: options.length > 0 ? { query, options } : { query } }),
    patch: ([query, ...rest], { input = query }) => [input, ...rest],
  };
  return wrap(shape, search);
}

export interface MemoryOptions extends WrapOptions {
  /** Default: the key. */
  name?: string;
}

export function wrapMemoryRead<Args extends [string, ...unknown[]], Result>(
  read: (...args: Args) => Result,
  { name, metadata }: MemoryOptions = {},
): Wrapped<Args, Result> {
  const describe: Shape["describe"] = ([key]) => ({ name: name ?? key, input: { key } });
  return wrap({ type: "memory_read", label: name ?? "memory_read", metadata, describe }, read);
}

/** A write is a side effect: a fork runs it only with `--allow memory_write`, or its `name`. */
export function wrapMemoryWrite<Args extends [string, unknown, ...unknown[]], Result>(
  write: (...args: Args) => Result,
  { name, metadata }: MemoryOptions = {},
): Wrapped<Args, Result> {
  const shape: Shape = {
    type: "memory_write",
    label: name ?? "memory_write",
    metadata,
    hasSideEffects: true,
    describe: ([key, value]) => ({ name: name ?? key, input: { key, value } }),
    patch: ([key, given, ...rest], { value = given }) => [key, value, ...rest],
  };
  return wrap(shape, write);
}
