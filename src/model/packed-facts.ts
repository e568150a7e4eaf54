import type {
  ArgumentFacts,
  Block,
  Digest,
  InputFacts,
  OutputFacts,
  Role,
  SchemaFault,
  Segment,
  ToolRequest,
} from "./facts.js";
import type { SafeText } from "./safe-text.js";

// Facts are stored as JSON. The kinds that a prompt has hundreds of are written without their keys, which would double
// the store, and this file alone knows their order:
//
//   { role: "tool", size: 120, digest: "3fQ9xk…", tool: "search" }   ⇄   ["tool", 120, "3fQ9xk…", "search"]

export type PackedSegment = [role: Role, size: number, digest: Digest, tool?: SafeText];

type PackedFault = [fault: SchemaFault["fault"], key: SafeText];

type PackedChecks = Omit<ArgumentFacts, "faults"> & { faults?: PackedFault[] };

type PackedRequest = [tool: SafeText, args: Digest, callId: SafeText | null, checks?: PackedChecks];

export type PackedInput = Omit<InputFacts, "prompt"> & { prompt?: PackedSegment[] };

export type PackedOutput = Omit<OutputFacts, "requests"> & { requests?: PackedRequest[] };

export function packSegment({ role, size, digest, tool }: Segment): PackedSegment {
  return tool === undefined ? [role, size, digest] : [role, size, digest, tool];
}

export function unpackSegment([role, size, digest, tool]: PackedSegment): Segment {
  return { role, size, digest, tool };
}

function packRequest({ tool, args, callId, checks }: ToolRequest): PackedRequest {
  if (!checks) return [tool, args, callId];
  return [tool, args, callId, { ...checks, faults: checks.faults?.map(({ fault, key }) => [fault, key]) }];
}

function unpackRequest([tool, args, callId, packed]: PackedRequest): ToolRequest {
  const checks = packed && { ...packed, faults: packed.faults?.map(([fault, key]) => ({ fault, key })) };
  return { tool, args, callId, checks };
}

export function packOutput(facts: OutputFacts): PackedOutput {
  return facts.requests ? { ...facts, requests: facts.requests.map(packRequest) } : (facts as PackedOutput);
}

// These two change what they are given, which has just been parsed.

export function unpackInput(packed: PackedInput): InputFacts {
  const facts = packed as InputFacts;
  if (packed.prompt) facts.prompt = packed.prompt.map(unpackSegment);
  return facts;
}

export function unpackOutput(packed: PackedOutput): OutputFacts {
  const facts = packed as OutputFacts;
  if (packed.requests) facts.requests = packed.requests.map(unpackRequest);
  return facts;
}

/** Most blocks are never read again, so they are stored as one string, `line,size,digest …`, that costs little to parse. */
export function unpackBlocks(text: SafeText): Block[] {
  return text.split(" ").map((block) => {
    const [line, size, digest = ""] = block.split(",");
    return { line: Number(line), size: Number(size), digest: digest as Digest };
  });
}
