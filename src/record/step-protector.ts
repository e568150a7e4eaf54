import { isObject, type JsonObject } from "../model/json.js";
import { BODY_FIELDS } from "../model/run-document.js";
import { canonical, isVolatileKey } from "../stages/protect/payload.js";
import { METADATA_ONLY } from "../stages/protect/run.js";
import { attempt } from "./faults.js";
import { findMasked } from "./masked-values.js";
import type { MaskedValue, RunNotes } from "./notes.js";
import type { Rules } from "./settings.js";
import { snapshot, snapshotObject } from "./snapshot.js";
import type { RedactHook, Run, SensitiveFields, StepType } from "./types.js";

type Bodies = Required<SensitiveFields>;

function mapBodies(fields: SensitiveFields, change: (value: unknown) => unknown): Bodies {
  const bodies: Bodies = { input: null, output: null, state_before: null, state_after: null };
  for (const field of BODY_FIELDS) if ((fields[field] ?? null) !== null) bodies[field] = change(fields[field]);
  return bodies;
}

/** Redacts what one run records. It is given snapshots, never the agent's own objects. */
export class StepProtector {
  /** As at ingest, the run's user and session ids are masked wherever they appear. */
  private readonly identities: string[];

  constructor(
    private readonly rules: Rules,
    private readonly hook: RedactHook | undefined,
    { user_id, session_id }: JsonObject,
  ) {
    this.identities = [user_id, session_id]
      .filter((id) => typeof id === "string" || typeof id === "number")
      .map(String);
  }

  digest(type: StepType, name: string | null, input: unknown): string | undefined {
    return this.rules.digest(canonical([type, name, input], isVolatileKey)) || undefined;
  }

  bodies(fields: SensitiveFields): { safe: Bodies; masked: MaskedValue[] } {
    const { hook, rules } = this;
    const raw = mapBodies(fields, (value) => value);
    const throughHook = (): Bodies | undefined => {
      const kept = hook?.(structuredClone(raw));
      if (!isObject(kept) || kept instanceof Promise) throw new TypeError();
      return mapBodies(kept, (value) => snapshot(value));
    };
    const keepsBodies = rules.keeps === "raw" || rules.keeps === "redacted";
    const kept =
      keepsBodies && (hook ? attempt("The redact hook failed, so a step's payloads were dropped", throughHook) : raw);
    if (!kept) return { safe: mapBodies(raw, () => ({ ...METADATA_ONLY })), masked: [] };
    const safe = mapBodies(kept, (value) => (rules.keeps === "raw" ? rules.maskIgnored(value) : this.redact(value)));
    return { safe, masked: findMasked(raw, safe, rules.digest) };
  }

  name(name: string | null): string | null {
    return name === null ? null : this.rules.redactor.redact(name, undefined, this.identities);
  }

  /** For errors and the task. */
  prose(text: string | null): string | null {
    if (text === null) return null;
    return this.rules.keeps === "names" ? "(not recorded)" : (this.redact(text) as string);
  }

  metadata(metadata: JsonObject): JsonObject {
    return this.rules.keeps === "names" ? {} : (this.redact(metadata) as JsonObject);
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
    const { digest, keeps } = this.rules;
    const raw = { task: run.task ?? null, metadata: snapshotObject(run.metadata) };
    const safe = { task: this.prose(raw.task), metadata: this.metadata(raw.metadata) };
    const masked = keeps === "names" ? [] : findMasked(raw, safe, digest);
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

  private redact(value: unknown): unknown {
    return this.rules.redactor.redactValue(this.rules.maskIgnored(value), undefined, this.identities);
  }
}
