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
}

/** An amount for each segment before `end`, summed for each source. It is filled only as far as it is asked for. */
interface SourceSums {
  sums: Map<PromptSource, RunningSums>;
  end: number;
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
  /** The sources of each tool, and of none. */
  private readonly byTool = new Map<string | null, PromptSource[]>();
  private readonly bySegment: PromptSource[] = [];
  private bytes: SourceSums | undefined;
  /** The tokens that each layout gave to the segments after its fitted ones. */
  private appended: Map<TokenLayout, SourceSums> | undefined;
  private count = 0;
  private namedTools = 0;

  constructor(private readonly list: SegmentList) {}

  /** How many segments have been added. */
  get length(): number {
    return this.bySegment.length;
  }

  /** Adds the list's next segment, and returns its source. */
  addNext(): PromptSource {
    const { role, tool } = this.list.segments[this.length] as Segment;
    const source = this.find(SOURCES[role], tool ?? null);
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
      this.bytes ??= { sums: new Map(), end: 0 };
      this.fill(this.bytes, middle, (index) => (this.list.segments[index] as Segment).size);
      // Rounding the running total, and not each share, keeps the sum exact.
      let bytes = layout.bytes[from] as number;
      let given = tokensBefore(layout, from);
      for (const [source, sizes] of this.bytes.sums) {
        bytes += sizes.between(from, middle);
        const due = fittedTokens(layout, bytes);
        give(source, due - given);
        given = due;
      }
    }
    if (middle < to) {
      this.appended ??= new Map();
      const appended = getOrAdd(this.appended, layout, () => ({ sums: new Map(), end: layout.fitted }));
      this.fill(appended, to, (index) => tokensAt(layout, index));
      for (const [source, tokens] of appended.sums) give(source, tokens.between(middle, to));
    }
  }

  private fill(known: SourceSums, end: number, amountAt: (index: number) => number): void {
    for (; known.end < end; known.end++)
      getOrAdd(known.sums, this.at(known.end), () => new RunningSums()).add(known.end, amountAt(known.end));
  }

  private find(source: ContextSource, tool: string | null): PromptSource {
    const known = this.byTool.get(tool)?.find((other) => other.source === source);
    if (known) return known;
    if (source === "tool_results" && tool !== null && tool !== OTHER_TOOLS) {
      if (this.namedTools === MAX_NAMED_TOOLS) return this.find(source, OTHER_TOOLS);
      this.namedTools++;
    }
    const added = { number: this.count++, source, tool };
    getOrAdd(this.byTool, tool, () => []).push(added);
    return added;
  }
}
