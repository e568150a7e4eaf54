import { isObject, type JsonObject } from "../model/json.js";
import { BODY_FIELDS } from "../model/run-document.js";
import type { MaskedValue, RunNotes } from "../model/run-notes.js";
import type { TraceContext } from "../model/span.js";
import { canonical, isVolatileKey } from "../payload/values.js";
import type { PrivacyPolicy } from "../privacy/policy.js";
import type { Scrubber } from "../privacy/scrubber.js";
import { METADATA_ONLY, NOT_RECORDED } from "../privacy/scrubber.js";
import { attempt } from "./faults.js";
import { findMasked } from "./masked-values.js";
import type { FoundPolicy } from "./policy.js";
import { snapshot, snapshotObject } from "./snapshot.js";
import type { RedactHook, Run, SensitiveFields, StepType } from "./types.js";

type Bodies = Required<SensitiveFields>;

function mapBodies(fields: SensitiveFields, change: (value: unknown) => unknown): Bodies {
  const bodies: Bodies = { input: null, output: null, state_before: null, state_after: null };
  for (const field of BODY_FIELDS) if ((fields[field] ?? null) !== null) bodies[field] = change(fields[field]);
  return bodies;
}

/** Applies the policy to what one run records. It is given snapshots, never the agent's own objects. */
export class StepProtector {
  private readonly policy: PrivacyPolicy;
  private readonly keepsFreeText: boolean;
  private readonly identities: Pick<TraceContext, "userId" | "sessionId">;
  private readonly hash = (text: string): string => this.policy.payloadHasher.digest(text);

  constructor(
    { policy, isKnown }: FoundPolicy,
    private readonly hook: RedactHook | undefined,
    { user_id, session_id }: JsonObject,
  ) {
    const idOf = (id: unknown): string | null => (typeof id === "string" || typeof id === "number" ? String(id) : null);
    this.policy = policy;
    this.keepsFreeText = isKnown;
    this.identities = { userId: idOf(user_id), sessionId: idOf(session_id) };
  }

  /** A new one each time, as a scrubber counts what it masks and a run may be long. */
  private get scrubber(): Scrubber {
    return this.policy.scrubberFor(this.identities);
  }

  digest(type: StepType, name: string | null, input: unknown): string | undefined {
    return this.hash(canonical([type, name, input], isVolatileKey)) || undefined;
  }

  bodies(fields: SensitiveFields): { safe: Bodies; masked: MaskedValue[] } {
    const { hook, scrubber } = this;
    const raw = mapBodies(fields, (value) => value);
    const throughHook = (): Bodies | undefined => {
      const kept = hook?.(structuredClone(raw));
      if (!isObject(kept) || kept instanceof Promise) throw new TypeError();
      return mapBodies(kept, (value) => snapshot(value));
    };
    const keepsBodies = this.policy.bodyForm !== "dropped";
    const kept =
      keepsBodies && (hook ? attempt("The redact hook failed, so a step's payloads were dropped", throughHook) : raw);
    if (!kept) return { safe: mapBodies(raw, () => ({ ...METADATA_ONLY })), masked: [] };
    const safe = mapBodies(kept, (value) => scrubber.body(value));
    return { safe, masked: findMasked(raw, safe, this.hash) };
  }

  name(name: string | null): string | null {
    return this.scrubber.value(name);
  }

  /** For errors and the task. */
  prose(text: string | null): string | null {
    return this.keepsFreeText || text === null ? this.scrubber.prose(text) : NOT_RECORDED;
  }

  metadata(metadata: JsonObject): JsonObject {
    return this.keepsFreeText ? this.scrubber.metadata(metadata) : {};
  }

  /** The name and code of a thrown error. */
  errorProperties(thrown: JsonObject): JsonObject {
    return this.keepsFreeText ? this.scrubber.value(thrown) : {};
  }

  /** Only counts are kept, so there is nothing to redact, and `*token*` in the ignore file cannot erase them. */
  usage(usage: unknown): JsonObject | null {
    if (!isObject(usage)) return null;
    const counts = Object.entries(usage).flatMap(([key, count]) => {
      const kept = typeof count === "number" && count >= 0 ? count : this.usage(count);
      return kept === null ? [] : [[this.name(key), kept]];
    });
    return Object.fromEntries(counts);
  }

  run(run: Run, lineage: RunNotes = {}): Run {
    const digest = this.hash;
    const raw = { task: run.task ?? null, metadata: snapshotObject(run.metadata) };
    const safe = { task: this.prose(raw.task), metadata: this.metadata(raw.metadata) };
    const masked = this.keepsFreeText ? findMasked(raw, safe, digest) : [];
    const notes: RunNotes = {
      digest: digest(canonical([run.agent_name, raw.task])) || undefined,
      hashed_with: digest("agentprof recorder") || undefined,
      masked: masked.length > 0 ? masked : undefined,
      ...lineage,
    };
    const { run_id, started_at, ended_at, status, cost_usd, latency_ms, schema_version } = run;
    return {
      run_id,
      agent_name: this.name(run.agent_name) as string,
      task: safe.task,
      started_at,
      ended_at,
      status,
      cost_usd,
      latency_ms,
      metadata: { ...safe.metadata, agentprof: notes },
      schema_version,
    };
  }
}
