import { PrivacyPolicy } from "../privacy/policy.js";
import type { PolicySettings } from "../privacy/settings.js";
import { RowSet } from "../sinks/store/duckdb/batch.js";
import { BODIES } from "../sinks/store/imported/tables.js";
import { Formats } from "../stages/decode/index.js";
import { protectChunk } from "../stages/protect/chunk.js";
import { Protector } from "../stages/protect/protector.js";
import { buffersOf, type IngestResult, type IngestTask } from "./messages.js";

let current: { signature: string; protector: Protector } | undefined;

/** A protector is kept between tasks for its caches. */
function protectorFor(policy: PolicySettings, key: Uint8Array): Protector {
  const signature = JSON.stringify([policy, key]);
  if (current?.signature !== signature)
    current = { signature, protector: new Protector(new PrivacyPolicy(policy, key)) };
  return current.protector;
}

export function ingestPieces({ policy, key, choice, skipInvalid, pieces }: IngestTask): IngestResult {
  const protector = protectorFor(policy, key);
  const formats = new Formats(choice);
  const rows = new RowSet();
  const results = pieces.map(({ importId, chunk }) =>
    protectChunk(chunk, importId, skipInvalid, formats, protector, rows),
  );
  for (const body of protector.finish()) rows.of(BODIES).push(body);
  return { pieces: results, batches: rows.encode(), spent: buffersOf(pieces) };
}
