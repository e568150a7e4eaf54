// One run of an agent: the spans that a script records, and the waste that it owns up to.
import type { Random } from "../random.js";
import type { Message, Prompt } from "./prompt.js";
import type { Role } from "./role.js";

export type WasteKind =
  | "retry_loop"
  | "duplicate_call"
  | "truncated_output"
  | "cache_miss"
  | "unused_tools"
  | "oversized_result"
  | "multi_agent_waste"
  | "spec_violation";

interface SpanBase {
  id: string;
  parentId: string | null;
  name: string;
  start: number;
  end: number;
  error?: string;
}

export interface Scope extends SpanBase {
  type: "AGENT" | "CHAIN";
  input?: string;
  output?: string;
}

export interface ModelCall extends SpanBase {
  type: "GENERATION";
  role: Role;
  prompt: Prompt;
  reply: Message;
  reasoningTokens: number;
  maxTokens: number;
  hitTokenLimit: boolean;
}

export interface ToolRun extends SpanBase {
  type: "TOOL";
  input?: string;
  output?: string;
  feeUsd: number;
  askedBy: ModelCall;
  result: Message;
}

export type Span = Scope | ModelCall | ToolRun;

export interface RunContext {
  name: string;
  start: number;
  userId: string;
  sessionId: string;
  release: string;
  environment: string;
}

/** Marks a span whose cost is wasted. It is priced later, as a call's cost depends on what other runs cached. */
export interface Mark {
  kind: Exclude<WasteKind, "cache_miss" | "unused_tools">;
  agent: string;
  span: Span;
}

export class Run {
  readonly traceId: string;
  readonly spans: Span[] = [];
  readonly marks: Mark[] = [];
  /** The scopes that enclose the next span, outermost first. */
  readonly openScopes: Scope[] = [];
  now: number;

  constructor(
    readonly random: Random,
    readonly context: RunContext,
  ) {
    this.traceId = random.hex(32);
    this.now = context.start;
  }

  get modelCalls(): ModelCall[] {
    return this.spans.filter((span) => span.type === "GENERATION");
  }

  wait(seconds: number): void {
    this.now += Math.round(seconds * 1000);
  }

  /** The common fields of a span that starts now, and moves the clock to its end. */
  timed(name: string, seconds: number): SpanBase {
    const start = this.now + this.random.int(2, 30);
    this.now = start + Math.round(seconds * 1000);
    return { id: this.random.hex(16), parentId: this.openScopes.at(-1)?.id ?? null, name, start, end: this.now };
  }

  record<T extends Span>(span: T): T {
    this.spans.push(span);
    return span;
  }

  within<T>(type: Scope["type"], name: string, body: (scope: Scope) => T): T {
    const scope = this.record<Scope>({ type, ...this.timed(name, 0) });
    this.openScopes.push(scope);
    const result = body(scope);
    this.openScopes.pop();
    scope.end = this.now;
    return result;
  }

  /** Starts every action at the same moment, and moves the clock past the slowest. */
  concurrently<T>(actions: (() => T)[]): T[] {
    const start = this.now;
    let end = start;
    const results = actions.map((action) => {
      this.now = start;
      const result = action();
      end = Math.max(end, this.now);
      return result;
    });
    this.now = end;
    return results;
  }
}
