// One long conversation, with a tool call in each turn, as a coding agent's log or a chat transcript.
import { closeSync, openSync, writeSync } from "node:fs";
import { Random } from "../src/demo/random.js";
import type { Known } from "./check.js";

export const SESSION_FORMATS = ["claude-code", "codex", "transcript"] as const;

export type SessionFormat = (typeof SESSION_FORMATS)[number];

export interface SessionOptions {
  format: SessionFormat;
  turns: number;
  /** How the reported size of the prompt moves from turn to turn. `uneven` grows, but falls back in half the turns. */
  usage?: "growing" | "uneven" | "constant" | "shrinking" | "jittering";
  cache?: "hits" | "misses" | "both";
  /** They take turns. */
  models?: readonly string[];
  toolNames?: number;
  /** One result in this many is huge. */
  hugeEvery?: number;
  /** In every ten turns: a call that fails three times alike, a repeated read, an id from nowhere and a cut reply. */
  troubled?: boolean;
}

export interface SessionTruth extends Known {
  tokens: number;
}

interface Turn {
  number: number;
  model: string;
  tool: string;
  args: object;
  result: string;
  failed: boolean;
  cut: boolean;
  input: number;
  cached: number;
}

const SESSION_ID = "long-session";
const TASK = "Tidy the parser, one file at a time.";
const WORDS = "parser token branch commit module export value result stream buffer index config".split(" ");
const OUTPUT_TOKENS = 40;
const HUGE_WORDS = 6500;
const START = Date.UTC(2026, 0, 5);

function action(number: number, options: SessionOptions, random: Random) {
  const { toolNames = 3, hugeEvery = Number.POSITIVE_INFINITY, troubled = false } = options;
  const phase = troubled ? number % 10 : 0;
  const round = Math.floor(number / 10);
  if (phase >= 1 && phase <= 3)
    return { tool: "deploy", args: { target: `stage-${round}` }, result: "Error: bad manifest", failed: true };
  if (phase === 5 || phase === 6)
    return { tool: "read_file", args: { path: `notes-${round}.md` }, result: "No notes yet.", failed: false };
  if (phase === 8)
    return { tool: "get_ticket", args: { ticket_id: `T${random.hex(8)}7` }, result: "Error: not found", failed: true };
  const result = random.words(WORDS, (number + 1) % hugeEvery === 0 ? HUGE_WORDS : 40);
  return { tool: `read_part_${number % toolNames}`, args: { path: `src/file-${number}.ts` }, result, failed: false };
}

function* turnsOf(options: SessionOptions): Generator<Turn> {
  const { turns, usage = "growing", cache = "hits", models = ["claude-sonnet-4-5"], troubled = false } = options;
  const random = new Random(1);
  let grown = 2000;
  let before = 0;
  for (let number = 0; number < turns; number++) {
    const prompt = {
      growing: grown,
      uneven: grown + random.int(0, 1500),
      constant: 50_000,
      shrinking: 2000 + turns - number,
      jittering: random.int(500, 90_000),
    }[usage];
    const isHit = cache === "hits" || (cache === "both" && random.chance(0.5));
    const cached = isHit ? Math.min(before, prompt - 1) : 0;
    const done = action(number, options, random);
    const model = models[number % models.length] as string;
    yield { number, model, ...done, cut: troubled && number % 10 === 9, input: prompt - cached, cached };
    before = prompt;
    grown += 15 + Math.round(done.result.length / 4);
  }
}

const timeAt = (second: number): string => new Date(START + 1000 * second).toISOString();
const line = (record: object): string => `${JSON.stringify(record)}\n`;

function anthropicMessages({ number, model, tool, args, result, failed, cut, input, cached }: Turn): [object, object] {
  const id = `toolu_${number}`;
  const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: OUTPUT_TOKENS };
  const content = [{ type: "tool_use", id, name: tool, input: args }];
  return [
    { role: "assistant", id: `msg_${number}`, model, content, stop_reason: cut ? "max_tokens" : "tool_use", usage },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: result, is_error: failed }] },
  ];
}

function claudeCodeLine(type: string, second: number, message: object): string {
  const [uuid, parentUuid] = [`line-${second}`, second > 0 ? `line-${second - 1}` : null];
  return line({
    parentUuid,
    isSidechain: false,
    sessionId: SESSION_ID,
    type,
    message,
    uuid,
    timestamp: timeAt(second),
  });
}

const codexLine = (type: string, second: number, payload: object): string =>
  line({ timestamp: timeAt(second), type, payload });

const FORMATS: Record<SessionFormat, { opening: string; turn(turn: Turn): string; closing: string }> = {
  "claude-code": {
    opening: claudeCodeLine("user", 0, { role: "user", content: TASK }),
    turn(turn) {
      const [reply, result] = anthropicMessages(turn);
      return (
        claudeCodeLine("assistant", 2 * turn.number + 1, reply) + claudeCodeLine("user", 2 * turn.number + 2, result)
      );
    },
    closing: "",
  },
  codex: {
    opening:
      codexLine("session_meta", 0, { id: SESSION_ID, source: "cli" }) +
      codexLine("response_item", 0, { type: "message", role: "user", content: [{ type: "input_text", text: TASK }] }),
    turn({ number, model, tool, args, result, failed, input, cached }) {
      const second = 2 * number + 1;
      const call_id = `call_${number}`;
      const usage = { input_tokens: input + cached, cached_input_tokens: cached, output_tokens: OUTPUT_TOKENS };
      return [
        codexLine("turn_context", second, { model }),
        codexLine("response_item", second, {
          type: "function_call",
          name: tool,
          call_id,
          arguments: JSON.stringify(args),
        }),
        codexLine("event_msg", second, { type: "token_count", info: { last_token_usage: usage } }),
        failed ? codexLine("event_msg", second + 1, { type: "mcp_tool_call_end", call_id, success: false }) : "",
        codexLine("response_item", second + 1, { type: "function_call_output", call_id, output: result }),
      ].join("");
    },
    closing: "",
  },
  transcript: {
    opening: `{"id":"${SESSION_ID}","model":"claude-sonnet-4-5","messages":[{"role":"user","content":"${TASK}"}`,
    turn: (turn) => `,${JSON.stringify(anthropicMessages(turn)).slice(1, -1)}`,
    closing: "]}\n",
  },
};

export function writeSession(options: SessionOptions, file: string): SessionTruth {
  const format = FORMATS[options.format];
  const output = openSync(file, "w");
  let bytes = writeSync(output, format.opening);
  let tokens = 0;
  for (const turn of turnsOf(options)) {
    bytes += writeSync(output, format.turn(turn));
    tokens += turn.input + turn.cached + OUTPUT_TOKENS;
  }
  bytes += writeSync(output, format.closing);
  closeSync(output);
  return { spans: 2 * options.turns + 1, traces: 1, bytes, tokens };
}
