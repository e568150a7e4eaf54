const START = Date.UTC(2026, 10, 2, 9);
let runs = 0;

/** Makes the next default trace id `trace-1` again. */
export function resetTraceIds() {
  runs = 0;
}

/** Builds one trace as Langfuse observations. Each span starts when the one before it ends, unless told otherwise. */
export class Run {
  rows = [];

  constructor({ id = `trace-${++runs}`, at = 0, root = { type: "AGENT", name: "agent" }, ...common } = {}) {
    this.id = id;
    this.clock = at;
    this.common = common;
    if (root) this.rootId = this.span({ seconds: 0, ...root, parent: null });
  }

  /** Returns the span's id. Times are in seconds. */
  span({ parent = this.rootId ?? null, at = this.clock, seconds = 1, cost = undefined, error = undefined, ...fields }) {
    const time = (offset) => new Date(START + offset * 1000).toISOString();
    const id = fields.id ?? `s${this.rows.length}`;
    this.clock = Math.max(this.clock, at + seconds);
    this.rows.push({
      id,
      traceId: this.id,
      parentObservationId: parent,
      type: "SPAN",
      startTime: time(at),
      endTime: time(at + seconds),
      level: error === undefined ? "DEFAULT" : "ERROR",
      statusMessage: error,
      costDetails: cost === undefined ? {} : { total: cost },
      ...this.common,
      ...fields,
    });
    if (this.rootId) this.rows[0].endTime = time(this.clock);
    return id;
  }

  tool(name, input, fields = {}) {
    return this.span({ type: "TOOL", name, input, ...(fields.error === undefined ? { output: "ok" } : {}), ...fields });
  }

  /** `calls` are the `[name, arguments]` that the reply asks for. */
  model({ calls = undefined, usage = { input: 100, output: 10 }, ...fields } = {}) {
    const tool_calls = calls?.map(([name, args], index) => ({
      id: `call_${this.rows.length}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    return this.span({
      type: "GENERATION",
      name: "plan",
      model: "gpt-4.1",
      input: [{ role: "user", content: `${this.id} turn ${this.rows.length}` }],
      output: { role: "assistant", content: calls ? null : "Done.", tool_calls },
      usageDetails: usage,
      ...fields,
    });
  }

  wait(seconds) {
    this.clock += seconds;
  }
}

/** Builds a trace with `steps`, and returns its rows. */
export function run(options, steps) {
  const built = new Run(options);
  steps(built);
  return built.rows;
}

/** Distinct text of about so many tokens, in lines. */
export function prose(label, tokens) {
  let text = "";
  for (let line = 0; text.length < tokens * 4; line++)
    text += `${label} rule ${line} ${"word ".repeat(6 + (line % 7))}\n`;
  return text.slice(0, tokens * 4);
}

export const costing = (id, cost, fields = {}) => run({ id }, (r) => r.model({ cost, ...fields }));

export const retries = (name = "lookup", fields = {}, options = {}) =>
  run(options, (agent) => {
    for (const _ of [1, 2]) agent.tool(name, { name }, { error: name, ...fields });
  });
