/** The first 72 bits of an HMAC-SHA256, in base64url. Empty when hashing is switched off. */
export type Digest = string;

export type Role = "system" | "definition" | "user" | "assistant" | "tool";

/** One message or tool definition of a prompt. `size` is in UTF-8 bytes; `tool` names a definition or a result. */
export type Segment = [role: Role, size: number, digest: Digest, tool?: string];

/** A run of lines of a system prompt. */
export type Block = [line: number, size: number, digest: Digest];

/** A tool call that a model asked for. `args` equals the input hash of the run that answers it. */
export type Request = [tool: string, args: Digest, callId: string | null, checks?: ArgumentFacts];

export type SchemaFault = [
  fault: "undeclared_tool" | "unknown" | "missing" | "wrong_type" | "not_in_enum",
  key: string,
];

export interface ArgumentFacts {
  /** Where the arguments break the tool's declared schema. */
  faults?: SchemaFault[];
  /** Keys whose value is an identifier that the context never held. */
  unseen?: string[];
  /** For a destructive call: whether what it selects was given to the model, word for word. */
  ordered?: boolean;
}

/** Codes for words and figures, one after another. They can be compared only within a trace. */
export type Terms = string;

export const TERM_CHARS = 4;

export function splitTerms(terms: Terms | undefined): string[] {
  return Array.from({ length: (terms?.length ?? 0) / TERM_CHARS }, (_, at) =>
    (terms as string).slice(at * TERM_CHARS, (at + 1) * TERM_CHARS),
  );
}

/** Whether a reply says that something worked, owns up to a problem, asks for something, or does none of these. */
export type Stance = "claims" | "admits" | "asks" | "neutral";

/** A destructive call names one thing, or all that match. */
export type Danger = "narrow" | "broad";

export interface RetrievalFacts {
  passages: number;
  offTopic: number;
  topScore?: number;
  /** What only the off-topic passages say. */
  junk?: Terms;
}

export interface MemoryFacts {
  key: Digest;
  value?: Digest;
  terms?: Terms;
  /** A cursor, counter or summary, which is meant to change after it is used. */
  bookkeeping?: true;
  outdated?: "flagged" | "expired";
}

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
  /** What a tool call acts on. */
  target?: Digest;
  /** For a command given paths, the target of the same command without them. */
  program?: Digest;
  danger?: Danger;
  /** Of the arguments of a tool that may write. */
  terms?: Terms;
  memory?: MemoryFacts;
  /** Patterns for the tools that may be called at and below this span. */
  allowed?: string[];
  /** `allowed` came from a list of permissions, which may name scopes rather than tools. */
  mayBeScopes?: true;
  callId?: string;
  messageIndex?: number;
  resultIndex?: number;
}

export interface OutputFacts {
  shape?: Shape;
  requests?: Request[];
  /** Why a model's reply could not be used as it stood. */
  cut?: "token_limit" | "unparseable";
  stance?: Stance;
  /** Of the start of an answer. */
  terms?: Terms;
  retrieval?: RetrievalFacts;
}

export interface ErrorFacts {
  /** The same for errors that differ only in numbers and ids. */
  signature: Digest;
  transient?: true;
  /** The span reports success, but its output holds an error. */
  inOutput?: true;
  /** A pause or a handoff that the framework raised as an exception. */
  controlFlow?: true;
  /** Of the message, leaving out what the arguments hold too. */
  terms?: Terms;
  notFound?: true;
  /** The folder, table or the like that was to be made exists. */
  alreadyThere?: true;
  /** Nothing can be written at that path. */
  unwritable?: true;
  /** Refused for want of permission. */
  denied?: true;
  /** The error says that the tool itself does not exist. */
  unknownTool?: true;
  /** Keys of the arguments sent that the message rejects by name. */
  rejected?: string[];
  /** Fields that the message says are missing. */
  missing?: string[];
  /** The message calls them fields, arguments or parameters. */
  missingIsField?: true;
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
