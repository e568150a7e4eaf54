import type { StoredLine } from "../model/imported-rows.js";
import { PrivacyPolicy } from "../privacy/policy.js";
import { RowSet } from "../sinks/store/duckdb/batch.js";
import { PATCHES } from "../sinks/store/imported/rewrite.js";
import { Rescrubber } from "../stages/protect/rescrub.js";
import type { RescrubTask, RowsResult } from "./messages.js";
import { readTraces } from "./staged-lines.js";

export function rescrubRows({ partition, policy, key, onlyIdentities }: RescrubTask): RowsResult {
  const rows = new RowSet();
  const rescrubber = new Rescrubber(new PrivacyPolicy(policy, key), onlyIdentities);
  for (const lines of readTraces(partition)) {
    for (const patch of rescrubber.patches(lines as StoredLine[])) rows.of(PATCHES).push(patch);
  }
  return { batches: rows.encode() };
}
