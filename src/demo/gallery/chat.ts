// The conversation that scripts drive: each step records a model call and the tool runs that it asks for.
import {
  type Message,
  message,
  type Prompt,
  systemPrompt,
  type ToolCall,
  timestampedSystemPrompt,
  toolList,
} from "./prompt.js";
import type { Role, Tool } from "./role.js";
import type { Mark, ModelCall, Run, Span, ToolRun } from "./run.js";
import { fieldValue, prose } from "./text.js";

export type Fields = Record<string, string>;

/** One tool call. What is left out is filled in as a healthy call would have it. */
export interface ChatMove {
  tool: string;
  args?: Fields;
  result?: Fields;
  error?: string;
  seconds?: number;
  payloadsExported?: boolean;
}

export interface ReplyOptions {
  text?: string;
  hitTokenLimit?: boolean;
  /** Leaves the reply out of the history, so that the next call sends the same prompt. */
  discard?: boolean;
}

const USUAL_MAX_TOKENS = 4096;
/** Parameters that the model composes. All others are identifiers, which it must have been given. */
const COMPOSED_PARAMETERS = new Set(["query", "sql", "summary", "patch", "filter"]);

export class Chat {
  readonly history: Message[] = [];
  /** Opens a span around each turn, as graph frameworks do. */
  agentSpanPerTurn = false;
  readonly #stablePrefix: Omit<Prompt, "messages">;
  readonly #identifiers: Fields;

  constructor(
    readonly run: Run,
    readonly role: Role,
  ) {
    this.#stablePrefix = { toolList: toolList(role.tools), system: systemPrompt(role) };
    const parameters = role.tools.flatMap((tool) => (tool.use === "never" ? [] : tool.parameters));
    this.#identifiers = this.#invent(
      new Set(["ticket_id", ...parameters.filter((name) => !COMPOSED_PARAMETERS.has(name))]),
    );
    const references = Object.entries(this.#identifiers).map((pair) => pair.join(": "));
    this.tell(`${role.request} ${this.prose(role.tokens.request)}\n${references.join("\n")}`);
  }

  /** Text of roughly the given length. */
  prose(tokens: number): string {
    return prose(this.run.random, this.role.topic, tokens * (0.8 + 0.4 * this.run.random.next()));
  }

  tell(text: string): void {
    this.history.push(message("user", text));
  }

  /** A healthy call with its arguments and result fixed, so that it can be repeated or altered. */
  step(
    name: string,
    resultTokens = this.role.tokens.result ?? 0,
  ): Required<Pick<ChatMove, "tool" | "args" | "result">> {
    const { parameters, returns = [] } = this.#tool(name);
    const args = Object.fromEntries(parameters.map((field) => [field, this.#identifiers[field] ?? this.#value(field)]));
    return { tool: name, args, result: { ...this.#invent(returns), content: this.prose(resultTokens) } };
  }

  /** One model call that asks for the steps, which then run side by side. */
  use(first: ChatMove | string, ...others: ChatMove[]): ToolRun {
    const steps = [typeof first === "string" ? { tool: first } : first, ...others].map((step) =>
      step.args && step.result ? step : { ...this.step(step.tool), ...step },
    );
    const requests = steps.map((step) => {
      const id = (this.role.model.api === "anthropic" ? "toolu_" : "call_") + this.run.random.hex(20);
      return { step, call: { id, name: step.tool, arguments: JSON.stringify(step.args) } };
    });
    return this.#turn(() => {
      const askedBy = this.#callModel(message("assistant", "", { toolCalls: requests.map(({ call }) => call) }), false);
      const runs = this.run.concurrently(
        requests.map((request) => () => this.#runTool(request.step, request.call, askedBy)),
      );
      this.history.push(askedBy.reply, ...runs.map((toolRun) => toolRun.result));
      return runs[0] as ToolRun;
    });
  }

  reply({ text = this.prose(this.role.tokens.reply), hitTokenLimit = false, discard }: ReplyOptions = {}): ModelCall {
    const call = this.#turn(() => this.#callModel(message("assistant", text), hitTokenLimit));
    if (!discard) this.history.push(call.reply);
    return call;
  }

  /** Calls each everyday tool with the given probability, then answers. */
  routine(probability = 0.6): void {
    for (const tool of this.role.tools) {
      if (!tool.use && this.run.random.chance(probability)) this.use(tool.name);
    }
    this.reply();
  }

  mark(kind: Mark["kind"], span: Span): void {
    this.run.marks.push({ kind, agent: this.role.agent, span });
  }

  #turn<T>(body: () => T): T {
    return this.agentSpanPerTurn ? this.run.within("AGENT", this.role.agent, body) : body();
  }

  #prompt(): Prompt {
    const { role, run } = this;
    const prompt = { ...this.#stablePrefix, messages: [...this.history] };
    if (role.cacheFault === "volatile_line") prompt.system = timestampedSystemPrompt(role, run.now);
    if (role.cacheFault === "reordered_tools") {
      const mended = { key: prompt.toolList.key, volatileTokens: 0 };
      prompt.toolList = { ...toolList(run.random.shuffled(role.tools)), mended };
    }
    return prompt;
  }

  #callModel(reply: Message, hitTokenLimit: boolean): ModelCall {
    const { role, run } = this;
    const prompt = this.#prompt();
    const reasoningTokens = role.model.reasons ? 64 * run.random.int(1, 5) : 0;
    const outputTokens = reply.tokens + reasoningTokens;
    const timing = run.timed(role.callName, 0.5 + run.random.next() + outputTokens / 90);
    const maxTokens = hitTokenLimit ? outputTokens : USUAL_MAX_TOKENS;
    return run.record({
      type: "GENERATION",
      ...timing,
      role,
      prompt,
      reply,
      reasoningTokens,
      maxTokens,
      hitTokenLimit,
    });
  }

  #runTool(step: ChatMove, call: ToolCall, askedBy: ModelCall): ToolRun {
    const { error, seconds = 0.1 + 2 * this.run.random.next() ** 3, payloadsExported = true } = step;
    const output = error ? undefined : JSON.stringify(step.result);
    return this.run.record({
      type: "TOOL",
      ...this.run.timed(step.tool, seconds),
      ...(payloadsExported && { input: call.arguments, output }),
      error,
      feeUsd: this.#tool(step.tool).feeUsd ?? 0,
      askedBy,
      result: message("tool", output ?? `Error: ${error}`, { answers: { callId: call.id, failed: Boolean(error) } }),
    });
  }

  #tool(name: string): Tool {
    const tool = this.role.tools.find((declared) => declared.name === name);
    if (!tool) throw new Error(`${this.role.callName} declares no tool named ${name}`);
    return tool;
  }

  #value(field: string): string {
    return fieldValue(this.run.random, this.role.topic, field);
  }

  #invent(fields: Iterable<string>): Fields {
    return Object.fromEntries([...fields].map((field) => [field, this.#value(field)]));
  }
}

/** Runs a script inside the agent's span or, given `plainRoot`, under a graph with an agent span per turn. */
export function converse(run: Run, role: Role, script: (chat: Chat) => void, plainRoot?: string): void {
  run.within(plainRoot ? "CHAIN" : "AGENT", plainRoot ?? role.agent, (scope) => {
    const chat = new Chat(run, role);
    chat.agentSpanPerTurn = Boolean(plainRoot);
    scope.input = chat.history[0]?.text;
    script(chat);
    if (!scope.error) scope.output = chat.history.findLast((entry) => entry.role === "assistant")?.text || "Done.";
  });
}
