/** The first 72 bits of an HMAC-SHA256, in base64url. Empty when hashing is switched off. */
export type Digest = string;

export type Role = "system" | "definition" | "user" | "assistant" | "tool";

/** One message or tool definition of a prompt. `size` is in UTF-8 bytes; `tool` names a definition or a result. */
export type Segment = [role: Role, size: number, digest: Digest, tool?: string];

/** A run of lines of a system prompt. */
export type Block = [line: number, size: number, digest: Digest];

/** A tool call that a model asked for. `args` equals the input hash of the run that answers it. */
export type Request = [tool: string, args: Digest, callId?: string];

/** Key paths with the type of each value. `missing` is null or empty text; `opaque` is JSON that we could not open. */
export type Shape = "string" | "number" | "boolean" | "array" | "missing" | "opaque" | { [key: string]: Shape };

export type Effect = "read" | "write";

export interface InputFacts {
  /** The input hash with volatile keys left out, when there are any. */
  fingerprint?: Digest;
  shape?: Shape;
  /** Tool definitions first, then messages: the order in which providers cache a prompt. */
  prompt?: Segment[];
  /** The model call whose prompt this one extends. `prompt` is stored as the segments added since. */
  continues?: string;
  /** The system prompt in blocks, as `encodeBlocks` writes them. */
  blocks?: string;
  temperature?: number;
  effect?: Effect;
  callId?: string;
  messageIndex?: number;
  resultIndex?: number;
}

export interface OutputFacts {
  shape?: Shape;
  requests?: Request[];
  /** Why a model's reply could not be used as it stood. */
  cut?: "token_limit" | "unparseable";
}

export interface ErrorFacts {
  /** The same for errors that differ only in numbers and ids. */
  signature: Digest;
  transient?: true;
  /** The span reports success, but its output holds an error. */
  inOutput?: true;
  /** A pause or a handoff that the framework raised as an exception. */
  controlFlow?: true;
  /** Fields that the message says are missing. */
  missing?: string[];
}

// Most blocks are never read again, so they travel as one string that costs little to parse.
export function encodeBlocks(blocks: readonly Block[]): string {
  return blocks.join(" ");
}

export function decodeBlocks(text: string): Block[] {
  return text.split(" ").map((block) => {
    const [line, size, digest = ""] = block.split(",");
    return [Number(line), Number(size), digest];
  });
}
