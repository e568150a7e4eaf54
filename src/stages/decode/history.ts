import { toText } from "../../payload/values.js";

/** Some 500,000 tokens, which is more than most models can hold. It bounds both memory and the time of a search. */
const MAX_CHARS = 2_000_000;
/** One search of a long text is much quicker than many of short ones. */
const BLOCK_CHARS = 16_000;
/** Keeps the end of one text and the start of the next from matching together. */
const SEPARATOR = "\0";

/**
 * What a model has been shown, to tell whether an id in its reply came from anywhere. Once some of it is forgotten,
 * any text may have been in that part, and unknown never makes a finding. So from then on all text counts as seen, and
 * none need be kept.
 */
export class History {
  /** Null once forgotten. */
  private blocks: string[] | null = [];
  private newest = "";
  private chars = 0;

  /** Text, or a value to be searched as JSON. */
  add(value: unknown): void {
    if (!this.blocks) return;
    const text = toText(value);
    this.chars += text.length;
    this.newest += text + SEPARATOR;
    if (this.chars > MAX_CHARS) this.forget();
    else if (this.newest.length >= BLOCK_CHARS) {
      this.blocks.push(this.newest);
      this.newest = "";
    }
  }

  /** A call's `hasSeen`. What is added or forgotten later does not change its answers. */
  snapshot(): (text: string) => boolean {
    const { blocks, newest } = this;
    if (!blocks) return () => true;
    const count = blocks.length;
    return (text) =>
      newest.includes(text) || blocks.slice(0, count).findLast((block) => block.includes(text)) !== undefined;
  }

  forget(): void {
    this.blocks = null;
    this.newest = "";
  }
}
