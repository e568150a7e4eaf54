import type { Digest } from "../../model/facts.js";
import { isObject } from "../../model/json.js";
import type { Hasher } from "./hasher.js";
import { canonical, openPayload } from "./payload.js";
import type { BodyRow, Safe } from "./safe.js";

/**
 * Keeps whole payloads, each distinct message once. A payload becomes digests separated by spaces: its frame,
 * which is the payload with its list of messages emptied, and then each message.
 */
export class BodyKeeper {
  private readonly rows = new Map<Digest, Safe<BodyRow>>();

  constructor(
    private readonly hasher: Hasher,
    private readonly protect: (value: unknown) => unknown,
  ) {}

  keep(payload: unknown): string | null {
    if (payload === null) return null;
    const value = openPayload(payload);
    // Enforces the nesting limit, on which the redactor relies.
    canonical(value);
    const parts = Array.isArray(value)
      ? [[], ...value]
      : isObject(value) && Array.isArray(value.messages)
        ? [{ ...value, messages: [] }, ...value.messages]
        : [value];
    return parts.map((part) => this.add(JSON.stringify(this.protect(part)))).join(" ");
  }

  private add(body: string): Digest {
    const digest = this.hasher.digest(body);
    if (!this.rows.has(digest)) this.rows.set(digest, { digest, body } as Safe<BodyRow>);
    return digest;
  }

  drain(): Safe<BodyRow>[] {
    const rows = [...this.rows.values()];
    this.rows.clear();
    return rows;
  }
}
