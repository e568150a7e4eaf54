import { memoize } from "../../model/memo.js";
import type { TraceContext } from "../../model/span.js";
import type { PrivacySettings } from "../../workspace/config.js";
import type { Hasher } from "./hasher.js";
import { Redactor } from "./redact/redactor.js";

const MAX_LABEL_CHARS = 200;
/** Hexadecimal, with a letter: digits alone could be a card or a phone number. */
const PLAIN_ID = /^[\d-]{0,32}[a-f][\da-f-]{0,63}$/;

/** Redacts the text of one record at a time, and counts what it masks. */
export class Scrubber {
  private masked: string[] = [];
  private identities: string[] = [];
  private readonly redactor: Redactor;
  private readonly count = (kind: string): void => void this.masked.push(kind);

  constructor(
    rules: PrivacySettings["redact"],
    private readonly hasher: Hasher,
  ) {
    this.redactor = new Redactor(rules);
  }

  /** Starts a record. Its user and session ids are masked wherever else they appear in it. */
  begin(context: TraceContext | null): void {
    if (this.masked.length > 0) this.masked = [];
    this.identities = [];
    if (context?.userId) this.identities.push(context.userId);
    if (context?.sessionId) this.identities.push(context.sessionId);
  }

  get redactions(): string | null {
    return this.masked.length > 0 ? this.masked.join(",") : null;
  }

  preview(text: string, maxChars: number): string {
    return this.redactor.preview(text, maxChars, this.count, this.identities);
  }

  /** As `preview`, for text that is read for facts and not stored, so what it masks is not counted. */
  scan(text: string, maxChars: number): string {
    return this.redactor.preview(text, maxChars, undefined, this.identities);
  }

  value(value: unknown): unknown {
    return this.redactor.redactValue(value, this.count, this.identities);
  }

  /** A name, model, tag or key. One spelling is kept for accents, so that names group. */
  readonly label = (text: string): string => {
    const known = this.cleanLabel(text);
    if (known !== null && !this.holdsIdentity(text)) return known;
    return this.preview(text.slice(0, 64 * MAX_LABEL_CHARS).normalize(), MAX_LABEL_CHARS);
  };

  private holdsIdentity(text: string): boolean {
    for (const identity of this.identities) if (text.length >= identity.length && text.includes(identity)) return true;
    return false;
  }

  /** As `label`, for text that is cached across records and so cannot depend on the current one. */
  readonly sharedLabel = memoize((text: string): string => this.redactor.preview(text.normalize(), MAX_LABEL_CHARS));

  private readonly cleanLabel = memoize((text: string): string | null =>
    this.sharedLabel(text) === text ? text : null,
  );

  /** Ids must stay distinct and still join, so one that holds a secret is replaced by its digest. */
  id(text: string): string {
    if (PLAIN_ID.test(text)) return text;
    const isSafe = text.length <= MAX_LABEL_CHARS && text.isWellFormed() && this.redactor.redact(text) === text;
    return isSafe ? text : `id-${this.hasher.digest(text)}`;
  }
}
