import { InputFault } from "../../../model/errors.js";
import { isObject, type JsonObject } from "../../../model/json.js";
import { getOrAdd } from "../../../model/memo.js";
import type { Micros, Span, Usage } from "../../../model/span.js";
import { fieldsOf, isAbsent, objectsIn, readCost, readText, requireId } from "../../../payload/fields.js";
import { readTime } from "../../../payload/time.js";
import { readCounts } from "../../../payload/usage.js";
import { toText } from "../../../payload/values.js";
import type { Decoded, Decoder, LogDecoder, LogReader } from "../decoder.js";
import { NO_CONTEXT } from "../spans.js";
import { OpenSpans } from "./open-spans.js";
import { type Call, plainContent, Thread } from "./thread.js";

const SOURCE = "claude-code";
const SESSION_SPAN = "session";
const SUBAGENT = "subagent";
/** Lines that hold no activity. */
const NOTES = new Set<unknown>(
  "summary file-history-snapshot queue-operation ai-title custom-title last-prompt permission-mode mode agent-name tag pr-link".split(
    " ",
  ),
);

/** A Claude Code transcript. A session is a run, and its subagents, whose files carry its id, are part of it. */
export const claudeCode: LogDecoder = {
  source: SOURCE,
  // A forked session copies calls, ids and all, under a new session id. One session keeps each of them.
  repairs: [
    {
      action: "drop",
      select: (spans) => `
      FROM ${spans} WHERE kind <> 'agent'
      QUALIFY trace_id <> first(trace_id) OVER (
        PARTITION BY span_id, CASE kind WHEN 'tool' THEN start_time END ORDER BY output_tokens DESC NULLS LAST, trace_id)`,
    },
  ],
  opens: (record) =>
    typeof record.type === "string" &&
    record.id === undefined &&
    (record.parentUuid !== undefined ||
      NOTES.has(record.type) ||
      (typeof record.sessionId === "string" && record.traceId === undefined)),
  begin: (out) => new Transcript(out),
};

/** The file beside a subagent's transcript. The parent's transcript says the same. */
export const claudeCodeSidecar: Decoder = {
  source: SOURCE,
  decode: (record) => typeof record.agentType === "string" && record.timestamp === undefined,
};

class Transcript implements LogReader {
  private readonly threads = new Map<string, Thread>();
  private readonly open = new OpenSpans();
  /** Null once emitted. The id stays, so that a late line does not count the call again. */
  private readonly calls = new Map<string, Call | null>();
  private readonly lines = new Set<unknown>();
  /** Old logs mix subagents' lines into the session's, with no id but the chain of their parents. */
  private readonly sidechains = new Map<unknown, string>();
  private sessionId: string | undefined;

  constructor(private readonly out: Decoded) {}

  read(line: JsonObject): boolean {
    const { type, uuid } = line;
    if (type === "progress" || type === "attachment") this.readAside(line);
    else if (type !== "user" && type !== "assistant" && type !== "system") return NOTES.has(type);
    else if (uuid === undefined || !this.lines.has(uuid)) {
      this.lines.add(uuid);
      const time = readTime(line.timestamp, "timestamp");
      if (time === null && type === "system") return true;
      if (time === null) throw new InputFault("timestamp is missing");
      const thread = this.threadOf(line, time);
      if (type === "assistant") this.readReply(line, thread, time);
      else if (type === "user") readUserLine(line, thread, time);
      else if (line.subtype === "api_error") readApiError(line, thread, time);
      else if (line.subtype === "compact_boundary") thread.restart();
    }
    this.open.trim();
    return true;
  }

  end(): void {
    for (const thread of this.threads.values()) thread.end();
  }

  private readonly release = (span: Span): void => {
    if (this.calls.get(span.spanId) === span) this.calls.set(span.spanId, null);
  };

  private agentSpanOf(line: JsonObject): string {
    if (line.isSidechain !== true) return SESSION_SPAN;
    if (!isAbsent(line.agentId)) return `agent-${line.agentId}`;
    const spanId = this.sidechains.get(line.parentUuid) ?? `agent-${line.uuid}`;
    this.sidechains.set(line.uuid, spanId);
    return spanId;
  }

  private threadOf(line: JsonObject, time: Micros): Thread {
    const traceId = requireId(line.sessionId ?? this.sessionId, "sessionId");
    this.sessionId = traceId;
    const spanId = this.agentSpanOf(line);
    return getOrAdd(this.threads, `${traceId} ${spanId}`, () => {
      const isMain = spanId === SESSION_SPAN;
      const context = { ...NO_CONTEXT, traceName: SOURCE, sessionId: traceId, release: readText(line.version) };
      const speaker = { source: SOURCE, traceId, spanId, context, name: isMain ? SOURCE : SUBAGENT };
      const thread = new Thread(
        { ...speaker, parentId: isMain ? null : SESSION_SPAN },
        time,
        this.out,
        this.open,
        this.release,
      );
      thread.know([line.cwd, line.gitBranch]);
      return thread;
    });
  }

  /** A progress line may embed a subagent's message, which that agent's own file counts. */
  private readAside(line: JsonObject): void {
    const thread = this.threads.get(`${line.sessionId} ${this.agentSpanOf(line)}`);
    if (!thread) return;
    if (line.attachment) thread.know(line.attachment);
    linkSubagent(thread, line.parentToolUseID, fieldsOf(line.data).agentId);
  }

  /** One response is a line for each of its blocks, all with its usage; only the output count grows. */
  private readReply(line: JsonObject, thread: Thread, time: Micros): void {
    const message = fieldsOf(line.message);
    // A notice written by the program itself.
    if (message.model === "<synthetic>" || line.isApiErrorMessage === true) return;
    const id = requireId(message.id ?? line.requestId ?? line.uuid, "message.id");
    const usage = readUsage(fieldsOf(message.usage));
    const cost = isAbsent(line.costUSD) ? null : { total: readCost(line.costUSD, "costUSD"), split: null };
    const call = getOrAdd(this.calls, id, () => thread.beginCall(id, readText(message.model)));
    thread.say(call, { role: "assistant", content: message.content }, time);
    if (call) {
      if (usage && generated(usage) >= generated(call.usage)) [call.usage, call.cost] = [usage, cost];
      call.call.finishReason = readText(message.stop_reason) ?? call.call.finishReason;
      // Among copies in several files the one written last is complete, and a subagent's replay is not the original.
      call.updated = (call.end as Micros) - Number(line.isSidechain === true);
    }
    for (const block of objectsIn(message.content)) {
      if (block.type === "text" && typeof block.text === "string") thread.answered(block.text);
      if (block.type === "tool_use")
        thread.beginTool(requireId(block.id, "tool_use.id"), readText(block.name) ?? "tool", block.input, time);
    }
  }
}

function generated(usage: Usage | null): number {
  return usage ? usage.output + usage.reasoning : 0;
}

function readUsage(usage: JsonObject): Usage | null {
  const counts = {
    input: usage.input_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
    cacheWriteLong: fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens,
    output: usage.output_tokens,
    reasoning: fieldsOf(usage.output_tokens_details).thinking_tokens,
  };
  return readCounts(counts, "message.usage", true);
}

function readUserLine(line: JsonObject, thread: Thread, time: Micros): void {
  const { content } = fieldsOf(line.message);
  thread.hear({ role: "user", content }, time);
  const text = plainContent(content);
  if (typeof text === "string" && line.isMeta !== true && line.isCompactSummary !== true) thread.asked(text);
  for (const block of Array.isArray(content) ? content.filter(isObject) : []) {
    if (block.type !== "tool_result") continue;
    thread.endTool(block.tool_use_id, plainContent(block.content), block.is_error === true, time);
    linkSubagent(thread, block.tool_use_id, fieldsOf(line.toolUseResult).agentId);
  }
}

function linkSubagent(thread: Thread, callId: unknown, agentId: unknown): void {
  if (isAbsent(agentId)) return;
  thread.spawned(callId, `agent-${agentId}`, readText(fieldsOf(thread.tool(callId)?.input).subagent_type) ?? SUBAGENT);
}

function readApiError(line: JsonObject, thread: Thread, time: Micros): void {
  // The error also holds the response's headers, which say nothing of the cause.
  const { status, error, message } = fieldsOf(line.error);
  const cause = [status, error ?? message ?? (isObject(line.error) ? null : line.error)].filter(
    (part) => !isAbsent(part),
  );
  thread.failedCall(readText(line.uuid) ?? `error-${time}`, cause.map(toText).join(" ") || null, time);
}
