import type { ErrorFacts, Shape } from "../../model/facts.js";
import type { PackedInput, PackedOutput } from "../../model/packed-facts.js";
import { packOutput, packSegment, unpackInput, unpackOutput } from "../../model/packed-facts.js";
import type { SafeText } from "../../model/safe-text.js";
import { safe, safeJson } from "../../privacy/compose.js";
import { withholdText } from "./payload-facts.js";

// Facts hold some text, such as keys and tools' names, among their digests. Each kind is treated as it was at ingest.

export interface FactRules {
  label(text: string): SafeText;
  id(text: SafeText): SafeText;
  keepsDigests: boolean;
}

const NO_DIGEST = safe``;

function relabel(shape: Shape | undefined, rules: FactRules): Shape | undefined {
  if (typeof shape !== "object") return shape;
  return Object.fromEntries(
    Object.entries(shape).map(([key, inner]) => [rules.label(key), relabel(inner, rules) as Shape]),
  );
}

export function rescrubInput(packed: PackedInput, rules: FactRules): SafeText {
  const { label, id, keepsDigests } = rules;
  const facts = unpackInput(packed);
  facts.shape &&= relabel(facts.shape, rules);
  facts.allowed &&= facts.allowed.map(label);
  facts.callId &&= id(facts.callId);
  facts.continues &&= id(facts.continues);
  for (const segment of facts.prompt ?? []) {
    segment.tool &&= label(segment.tool);
    if (!keepsDigests) segment.digest = NO_DIGEST;
  }
  if (!keepsDigests) {
    facts.fingerprint = facts.target = facts.program = facts.terms = facts.blocks = undefined;
    facts.memory &&= { ...facts.memory, key: NO_DIGEST, value: undefined, terms: undefined };
  }
  return safeJson({ ...facts, prompt: facts.prompt?.map(packSegment) });
}

export function rescrubOutput(packed: PackedOutput, rules: FactRules): SafeText {
  const { label, id, keepsDigests } = rules;
  const facts = unpackOutput(packed);
  facts.shape &&= relabel(facts.shape, rules);
  for (const request of facts.requests ?? []) {
    const { checks } = request;
    request.tool = label(request.tool);
    request.callId &&= id(request.callId);
    if (!keepsDigests) request.args = NO_DIGEST;
    if (checks?.unseen) checks.unseen = checks.unseen.map(label);
    for (const fault of checks?.faults ?? []) fault.key = label(fault.key);
  }
  if (!keepsDigests) {
    facts.terms = undefined;
    facts.retrieval &&= { ...facts.retrieval, junk: undefined };
  }
  return safeJson(packOutput(facts));
}

export function rescrubError(facts: ErrorFacts, { label, keepsDigests }: FactRules, losesMessage: boolean): SafeText {
  facts.missing &&= facts.missing.map(label);
  facts.rejected &&= facts.rejected.map(label);
  if (!keepsDigests) facts.terms = undefined;
  if (losesMessage) withholdText(facts);
  return safeJson(facts);
}
