import type { Span } from "../../../model/span.js";

/** The lines of one reply, or of one tool run, lie close together even when several agents write to a log. */
export const MAX_RECENT_SPANS = 256;
/** A tool may run for long, as one that starts a subagent does. But a log may also lack every result. */
const MAX_WAITING_TOOLS = 1024;

type Close = () => void;

/** The spans of a log that a later line may still change. The others are closed, so that their payloads can go. */
export class OpenSpans {
  /** Oldest first, each with what closes it. */
  private readonly recent = new Map<Span, Close>();
  private readonly waiting = new Map<Span, Close>();

  add(span: Span, close: Close): void {
    (isWaiting(span) ? this.waiting : this.recent).set(span, close);
  }

  /** The span has just changed, so it is the newest again. */
  touch(span: Span): void {
    const close = this.recent.get(span) ?? this.waiting.get(span);
    this.remove(span);
    if (close) this.add(span, close);
  }

  remove(span: Span): void {
    if (!this.recent.delete(span)) this.waiting.delete(span);
  }

  /** Call this between lines, so that no span is closed while a line is changing it. */
  trim(): void {
    closeOldest(this.recent, MAX_RECENT_SPANS);
    closeOldest(this.waiting, MAX_WAITING_TOOLS);
  }
}

export function isWaiting(span: Span): boolean {
  return span.kind === "tool" && span.end === null;
}

function closeOldest(spans: Map<Span, Close>, most: number): void {
  if (spans.size <= most) return;
  for (const [span, close] of spans) {
    spans.delete(span);
    close();
    if (spans.size <= most) return;
  }
}
