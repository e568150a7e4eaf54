// The records of a synthetic Langfuse export.
// Every planted secret and user id contains "canary", so none may appear in a store or a report.
import { Random } from "../src/demo/random.js";

/** chat: each model call re-sends the history. rag: large prompts that never repeat. dense: small spans. */
export const SHAPES = ["chat", "rag", "dense"] as const;
export type Shape = (typeof SHAPES)[number];

/** What real exports have and the plain shapes lack. parsed: payloads as JSON, not JSON text. interleaved: by time. */
export const VARIANTS = ["non-latin", "images", "parsed", "interleaved"] as const;
export type Variant = (typeof VARIANTS)[number];

export interface RowOptions {
  shape: Shape;
  variant?: Variant;
  seed?: number;
  /** Makes these the runs that come after so many spans of another workload. */
  afterSpans?: number;
}

export interface Truth {
  spans: number;
  traces: number;
  microDollars: number;
  retryLoops: number;
  /** The size of the records as JSONL, whatever container holds them. */
  bytes: number;
}

const TOOLS = ["get_invoice", "list_shipments", "search_catalog", "get_account", "lookup_policy"];
const MICRO_DOLLARS_PER_TOKEN = { input: 2, output: 8 };
const MAX_SPAN_MS = 2500;
/** A trace lasts about 20 seconds, so about 50 are open at once. */
const INTERLEAVED_GAP_MS = 400;

interface Row {
  startTime: string;
  line: string;
}

interface Trace {
  id: string;
  rootId: string;
  userId: string;
  rows: Row[];
}

function inventVocabulary(random: Random): string[] {
  const syllable = (): string => random.pick("bdfglmnprstv") + random.pick("aeiou");
  const vocabulary = Array.from({ length: 6000 }, () => Array.from({ length: random.int(1, 4) }, syllable).join(""));
  // Real text is never pure ASCII, and pure ASCII takes faster paths in V8.
  vocabulary.splice(400, 3, "café", "naïve", "it’s");
  return vocabulary;
}

/** Chinese, Cyrillic and emoji: three, two and four bytes to a character. */
function inventNonLatinVocabulary(random: Random): string[] {
  const word = (first: number, last: number, length: number): string =>
    String.fromCodePoint(...Array.from({ length }, () => random.int(first, last)));
  return Array.from({ length: 6000 }, () => {
    if (random.chance(0.04)) return word(0x1f600, 0x1f64f, 1);
    return random.chance(0.5) ? word(0x4e00, 0x59ff, random.int(1, 4)) : word(0x430, 0x44f, random.int(2, 9));
  });
}

function parsePayload(key: string, value: unknown): unknown {
  const isJsonText = (key === "input" || key === "output") && typeof value === "string" && /^[[{]/.test(value);
  return isJsonText ? JSON.parse(value) : value;
}

export class WorkloadRows {
  /** Covers the lines produced so far. */
  readonly truth: Truth = { spans: 0, traces: 0, microDollars: 0, retryLoops: 0, bytes: 0 };
  readonly #shape: Shape;
  readonly #variant: Variant | undefined;
  readonly #random: Random;
  readonly #vocabulary: string[];
  readonly #systemPrompts: string[];
  #clock = Date.UTC(2026, 10, 1);

  constructor({ shape, variant, seed = 1, afterSpans = 0 }: RowOptions) {
    this.#shape = shape;
    this.#variant = variant;
    this.#clock += afterSpans * MAX_SPAN_MS;
    this.#random = new Random(seed);
    this.#vocabulary = (variant === "non-latin" ? inventNonLatinVocabulary : inventVocabulary)(this.#random);
    this.#systemPrompts = Array.from({ length: 5 }, () => this.#words(700));
  }

  /** One JSON text per span, without a newline, in whole traces until they fill `bytes`. */
  *lines(bytes: number): Generator<string> {
    for (const { line } of this.#variant === "interleaved" ? this.#byTime(bytes) : this.#byTrace(bytes)) yield line;
  }

  *#byTrace(bytes: number): Generator<Row> {
    while (this.truth.bytes < bytes) yield* this.#nextTrace();
  }

  *#byTime(bytes: number): Generator<Row> {
    const waiting: Row[] = [];
    while (this.truth.bytes < bytes) {
      const nextStart = this.#clock + INTERLEAVED_GAP_MS;
      waiting.push(...this.#nextTrace());
      waiting.sort((a, b) => Number(a.startTime > b.startTime) - Number(a.startTime < b.startTime));
      this.#clock = nextStart;
      yield* waiting.splice(0, waiting.findLastIndex(({ startTime }) => Date.parse(startTime) < nextStart) + 1);
    }
    yield* waiting;
  }

  #nextTrace(): Row[] {
    const random = this.#random;
    const trace: Trace = {
      id: random.hex(32),
      rootId: random.hex(16),
      userId: `canaryuser${random.int(1, 5000)}`,
      rows: [],
    };
    const startTime = new Date(this.#clock).toISOString();
    const ticket = `R-${this.truth.spans}`;
    const request = `${ticket} ${this.#words(random.int(8, 25))}`;
    const ask = `${request} reach me at canarymail${random.int(1, 9999)}@example.org key sk-proj-canarykey${random.hex(32)}`;
    const history: object[] = [
      { role: "system", content: random.pick(this.#systemPrompts) },
      { role: "user", content: this.#variant === "images" && random.chance(0.3) ? this.#withImage(ask) : ask },
    ];
    for (let turn = 0, turns = random.int(3, 12); turn < turns; turn++) {
      const name = random.pick(TOOLS);
      const callId = `call_${random.hex(16)}`;
      const input = JSON.stringify({ id: ticket, query: this.#words(4) });
      const call = { id: callId, type: "function", function: { name, arguments: input } };
      const reply = { role: "assistant", content: null, tool_calls: [call] };
      const result = this.#toolResult();
      this.#addGeneration(trace, this.#shape === "chat" ? history : this.#freshPrompt(ticket), reply);
      if (turn === 1 && random.chance(0.1)) this.#addRetryLoop(trace, name, input);
      else this.#addSpan(trace, { type: "TOOL", name, input, output: result });
      history.push(reply, { role: "tool", tool_call_id: callId, content: result });
    }
    const root = { id: trace.rootId, parentObservationId: null, type: "AGENT", name: "support", startTime };
    this.#addSpan(trace, { ...root, input: ask, output: this.#words(20) });
    this.truth.traces++;
    return trace.rows;
  }

  /** Random bytes, which compress as badly as those of an image. */
  #withImage(text: string): object[] {
    const image = Buffer.from(this.#random.hex(2 * this.#random.int(20_000, 200_000)), "hex").toString("base64");
    return [
      { type: "text", text },
      { type: "image_url", image_url: { url: `data:image/png;base64,${image}` } },
    ];
  }

  #freshPrompt(ticket: string): object[] {
    const length = this.#shape === "rag" ? this.#random.int(1500, 4000) : 12;
    return [{ role: "user", content: `${ticket} ${this.#words(length)}` }];
  }

  #toolResult(): string {
    const dense = this.#shape === "dense";
    const items = Array.from({ length: dense ? 1 : this.#random.int(1, 10) }, () => ({
      sku: this.#random.hex(8),
      price: this.#random.int(100, 99999) / 100,
      note: this.#words(dense ? 4 : 18),
    }));
    return JSON.stringify(items);
  }

  #addRetryLoop(trace: Trace, name: string, input: string): void {
    this.truth.retryLoops++;
    const failure = { output: null, level: "ERROR", statusMessage: "missing required field region" };
    for (let attempts = this.#random.int(2, 4); attempts > 0; attempts--) {
      this.#addSpan(trace, { type: "TOOL", name, input, ...failure });
    }
  }

  #addGeneration(trace: Trace, messages: object[], reply: object): void {
    const input = JSON.stringify(messages);
    const output = JSON.stringify(reply);
    const usage = { input: input.length >> 2, output: output.length >> 2 };
    const microDollars = usage.input * MICRO_DOLLARS_PER_TOKEN.input + usage.output * MICRO_DOLLARS_PER_TOKEN.output;
    this.truth.microDollars += microDollars;
    this.#addSpan(trace, {
      type: "GENERATION",
      name: "plan",
      model: "gpt-4.1",
      input,
      output,
      totalCost: microDollars / 1e6,
      usageDetails: { ...usage, total: usage.input + usage.output },
      costDetails: { total: microDollars / 1e6 },
    });
  }

  #addSpan(trace: Trace, fields: object): void {
    const start = this.#clock;
    this.#clock += this.#random.int(40, MAX_SPAN_MS);
    const record = {
      id: this.#random.hex(16),
      traceId: trace.id,
      parentObservationId: trace.rootId,
      startTime: new Date(start).toISOString(),
      endTime: new Date(this.#clock).toISOString(),
      level: "DEFAULT",
      statusMessage: null,
      userId: trace.userId,
      environment: "production",
      metadata: { region: "eu-west", step: this.truth.spans % 40 },
      ...fields,
    };
    const line = JSON.stringify(record, this.#variant === "parsed" ? parsePayload : undefined);
    trace.rows.push({ startTime: record.startTime, line });
    this.truth.spans++;
    this.truth.bytes += Buffer.byteLength(line) + 1;
  }

  #words(count: number): string {
    return this.#random.words(this.#vocabulary, count);
  }
}
