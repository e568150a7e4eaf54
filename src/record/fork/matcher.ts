import { isObject, type JsonObject } from "../../model/json.js";
import type { RunStep } from "../../model/run-document.js";
import { stepNotes } from "../../model/run-notes.js";
import { canonical, isVolatileKey } from "../../payload/values.js";
import { hidSameValues } from "../masked-values.js";
import { childPointer } from "../pointer.js";
import type { RecordedCall } from "../recording.js";
import type { StepProtector } from "../step-protector.js";

/** Compares a call that the agent makes now with recorded steps. */
export class CallMatcher {
  private readonly digest: string | undefined;
  private readonly name: string | null;
  private redacted: ReturnType<StepProtector["bodies"]> | undefined;

  /** Without `sameKey` the recording's HMACs say nothing, and only redacted text is compared. */
  constructor(
    private readonly call: RecordedCall,
    private readonly protector: StepProtector,
    private readonly sameKey: boolean,
  ) {
    this.digest = protector.digest(call.type, call.name, call.input);
    this.name = protector.name(call.name);
  }

  /** Needed only when the HMACs differ. */
  private get bodies(): ReturnType<StepProtector["bodies"]> {
    this.redacted ??= this.protector.bodies({ input: this.call.input });
    return this.redacted;
  }

  matches(step: RunStep): boolean {
    const { digest, masked } = stepNotes(step);
    if (this.sameKey && digest === this.digest) return true;
    if (!this.isOfKind(step) || isDropped(step.input) || firstDifference(this.bodies.safe.input, step.input))
      return false;
    // An input built from a served placeholder cannot have the recorded HMAC, so its values are compared one by one.
    return !this.sameKey || hidSameValues(this.bodies.masked, masked ?? []);
  }

  /** Whether it is the same call but for its input. A model call may name another model. */
  resembles(step: RunStep): boolean {
    return this.isOfKind(step) || (step.type === "llm_call" && this.call.type === "llm_call");
  }

  /** Completes "the agent…". It quotes no payload. */
  describeAgainst(step: RunStep | undefined): string {
    if (!step || !this.isOfKind(step)) return `called ${this.name ?? this.call.type}`;
    if (isDropped(step.input) || isDropped(this.bodies.safe.input)) return "called it with another input";
    const place = firstDifference(this.bodies.safe.input, step.input);
    return place
      ? `called it with another value at ${place.slice(1)}`
      : "called it with another value behind a placeholder";
  }

  private isOfKind(step: RunStep): boolean {
    return step.type === this.call.type && step.name === this.name;
  }
}

export function isDropped(body: unknown): boolean {
  return isObject(body) && body._redacted === "metadata_only";
}

function firstDifference(a: unknown, b: unknown, pointer = "/input"): string | null {
  if (canonical(a, isVolatileKey) === canonical(b, isVolatileKey)) return null;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return pointer;
  for (const key of Object.keys({ ...a, ...b }).filter((each) => !isVolatileKey(each))) {
    const place = firstDifference((a as JsonObject)[key], (b as JsonObject)[key], childPointer(pointer, key));
    if (place) return place;
  }
  return pointer;
}
