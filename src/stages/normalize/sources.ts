import type { Role, Segment } from "../../model/facts.js";
import { getOrAdd } from "../../model/memo.js";
import type { ContextSource, SegmentList, TokenLayout } from "../../model/trace.js";
import { RunningSums } from "./running-sums.js";
import { fittedTokens, tokensAt, tokensBefore } from "./tokens.js";

/** The segments of a list that have one role and one tool. */
export interface PromptSource {
  /** Its place among the sources of its list. */
  number: number;
  source: ContextSource;
  tool: string | null;
  bytes: RunningSums;
}

/** The tokens that a layout gave to the segments after its fitted ones. */
interface AppendedTokens {
  sums: Map<PromptSource, RunningSums>;
  length: number;
}

const SOURCES: Record<Role, ContextSource> = {
  system: "system_prompt",
  definition: "tool_definitions",
  user: "user_turns",
  assistant: "assistant_history",
  tool: "tool_results",
};

/** Each call has a part for each tool, so a conversation with a new name in every turn would be quadratic. */
export const MAX_NAMED_TOOLS = 256;
export const OTHER_TOOLS = "(other tools)";

/** Sorts the segments of a list by source, so that the tokens in a range can be split without visiting each. */
export class PromptSources {
  private readonly sources: PromptSource[] = [];
  private readonly byKey = new Map<string, PromptSource>();
  private readonly bySegment: PromptSource[] = [];
  private readonly appended = new Map<TokenLayout, AppendedTokens>();
  private namedTools = 0;

  constructor(private readonly list: SegmentList) {}

  /** How many segments have been added. */
  get length(): number {
    return this.bySegment.length;
  }

  /** Adds the list's next segment, and returns its source. */
  addNext(): PromptSource {
    const { role, tool, size } = this.list.segments[this.length] as Segment;
    const source = this.find(role, tool ?? null);
    source.bytes.add(this.length, size);
    this.bySegment.push(source);
    return source;
  }

  at(index: number): PromptSource {
    return this.bySegment[index] as PromptSource;
  }

  /** Gives each source its tokens in the segments from `from` up to `to`. They sum to the tokens in that range. */
  split(layout: TokenLayout, from: number, to: number, give: (source: PromptSource, tokens: number) => void): void {
    const middle = Math.min(Math.max(from, layout.fitted), to);
    if (from < middle) {
      // Rounding the running total, and not each share, keeps the sum exact.
      let bytes = layout.bytes[from] as number;
      let given = tokensBefore(layout, from);
      for (const source of this.sources) {
        bytes += source.bytes.between(from, middle);
        const due = fittedTokens(layout, bytes);
        give(source, due - given);
        given = due;
      }
    }
    if (middle < to) {
      const { sums } = this.appendedTokens(layout, to);
      for (const [source, tokens] of sums) give(source, tokens.between(middle, to));
    }
  }

  private appendedTokens(layout: TokenLayout, length: number): AppendedTokens {
    const known = getOrAdd(this.appended, layout, (): AppendedTokens => ({ sums: new Map(), length: layout.fitted }));
    for (; known.length < length; known.length++) {
      const sums = getOrAdd(known.sums, this.at(known.length), () => new RunningSums());
      sums.add(known.length, tokensAt(layout, known.length));
    }
    return known;
  }

  private find(role: Role, tool: string | null): PromptSource {
    const key = tool === null ? role : `${role} ${tool}`;
    const known = this.byKey.get(key);
    if (known) return known;
    if (role === "tool" && tool !== null && tool !== OTHER_TOOLS) {
      if (this.namedTools === MAX_NAMED_TOOLS) return this.find(role, OTHER_TOOLS);
      this.namedTools++;
    }
    const source = { number: this.sources.length, source: SOURCES[role], tool, bytes: new RunningSums() };
    this.sources.push(source);
    this.byKey.set(key, source);
    return source;
  }
}
