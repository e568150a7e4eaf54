import type { Digest } from "../../model/facts.js";
import type { BodyRow } from "../../model/imported-rows.js";
import { isObject } from "../../model/json.js";
import type { SafeText } from "../../model/safe-text.js";
import { canonical, openPayload } from "../../payload/values.js";
import { safeJoin } from "../../privacy/compose.js";
import type { Hasher } from "../../privacy/hasher.js";
import type { Scrubber } from "../../privacy/scrubber.js";

/**
 * Keeps whole payloads, each distinct message once. A payload becomes digests separated by spaces: its frame,
 * which is the payload with its list of messages emptied, and then each message.
 */
export class BodyKeeper {
  private readonly rows = new Map<Digest, BodyRow>();

  constructor(private readonly hasher: Hasher) {}

  keep(payload: unknown, scrubber: Scrubber): SafeText | null {
    if (payload === null) return null;
    const value = openPayload(payload);
    // Enforces the nesting limit, on which the redactor relies.
    canonical(value);
    const digests = piecesOf(value).map((piece) => this.add(scrubber.bodyJson(piece)));
    return safeJoin(digests, " ");
  }

  private add(body: SafeText): Digest {
    const digest = this.hasher.digest(body);
    if (!this.rows.has(digest)) this.rows.set(digest, { digest, body });
    return digest;
  }

  drain(): BodyRow[] {
    const rows = [...this.rows.values()];
    this.rows.clear();
    return rows;
  }
}

function piecesOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return [[], ...value];
  return isObject(value) && Array.isArray(value.messages) ? [{ ...value, messages: [] }, ...value.messages] : [value];
}
