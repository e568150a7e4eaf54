import { beforeAll, describe, expect, test } from "vitest";
import { analyze, whatIf } from "../../../src/index.js";
import { formatMoney } from "../../../src/model/money.js";
import { Project } from "../../support/project.js";
import { prose, run } from "../../support/run.js";

/** Profiles named traces together, and tests each for the dollars, taken alone, of its issues of one kind. */
function cases(kind, table, config = undefined) {
  describe(kind, () => {
    let issues = [];
    beforeAll(async () => {
      const project = new Project(config);
      const rows = table.flatMap(([id, steps, , options], index) => run({ id, at: index * 10_000, ...options }, steps));
      await project.profile(rows);
      issues = await project.sql(
        `SELECT trace_id, wasted_cost_usd + potential_savings_usd AS usd FROM issues WHERE kind = '${kind}' ORDER BY usd`,
      );
    });
    test.each(table)("%s", (id, _, dollars) => {
      expect(issues.filter(({ trace_id }) => trace_id === id).map(({ usd }) => Number(formatMoney(usd)))).toEqual(
        dollars,
      );
    });
  });
}

const fail = (r, input = { id: 1 }, fields = {}) =>
  r.tool("get_order", input, { error: "no region", cost: 1, ...fields });
const uuid = (last) => `0b7e3f52-1c1d-4b6e-9d55-3f0a6c1e2d9${last}`;

cases("retry_loop", [
  ["attempts after the first are waste", (r) => [fail(r), fail(r), fail(r)], [2]],
  ["key order and spacing do not matter", (r) => [fail(r, '{"a": 1, "b": 2}'), fail(r, { b: 2, a: 1 })], [1]],
  [
    "volatile keys and numbers in the error do not matter",
    (r) => [1, 2].map((n) => fail(r, { id: 1, request_id: n }, { error: `timeout after 200${n} ms` })),
    [1],
  ],
  [
    "the parent may differ",
    (r) => [1, 2].map(() => fail(r, { id: 1 }, { parent: r.span({ name: "tools", seconds: 0 }) })),
    [1],
  ],
  ["a read in between does not excuse it", (r) => [fail(r), r.tool("list_orders", {}), fail(r)], [1]],
  [
    "an error carried in the output counts",
    (r) => [1, 2].map(() => r.tool("get_order", {}, { output: { isError: true }, cost: 1 })),
    [1],
  ],
  [
    "a retry claims its share of the model turn that asked for it",
    (r) =>
      [1, 2].map((n) => [
        r.model({
          cost: 8,
          calls: [
            ["get_order", { id: 1 }],
            ["get_time", { n }],
          ],
        }),
        fail(r),
        r.tool("get_time", { n }),
      ]),
    [5],
  ],
  [
    "a retry by the framework claims no model turn",
    (r) => [r.model({ cost: 8, calls: [["get_order", { id: 1 }]] }), fail(r), fail(r)],
    [1],
  ],
  [
    "an error echoed by ancestors is one loop",
    (r) =>
      [1, 2].map(() =>
        fail(r, { id: 1 }, { parent: r.span({ name: "node", input: "same", error: "no region", seconds: 0 }) }),
      ),
    [1],
  ],
  ["not calls that overlap", (r) => [fail(r, { id: 1 }, { at: 0 }), fail(r, { id: 1 }, { at: 0.5 })], []],
  ["not absent inputs", (r) => [fail(r, null), fail(r, null)], []],
  ["not truncated inputs", (r) => [1, 2].map(() => fail(r, "abc[TRUNCATED: Field exceeded size limit]")), []],
  ["not inputs that differ in a UUID", (r) => [fail(r, { order: uuid(1) }), fail(r, { order: uuid(2) })], []],
  [
    "not inputs that differ past 2^53",
    (r) => [fail(r, '{"id":12345678901234567890}'), fail(r, '{"id":12345678901234567891}')],
    [],
  ],
  [
    "not inputs that redaction makes alike",
    (r) => [fail(r, { to: "a@example.org" }), fail(r, { to: "b@example.org" })],
    [],
  ],
  ["not different errors", (r) => [fail(r), fail(r, { id: 1 }, { error: "locked" })], []],
  ["not after a write", (r) => [fail(r), r.tool("update_order", { region: "eu" }), fail(r)], []],
  ["not across a success", (r) => [fail(r), r.tool("get_order", { id: 1 }), fail(r)], []],
  [
    "not different agents",
    (r) => ["a", "b"].map((name) => fail(r, { id: 1 }, { parent: r.span({ type: "AGENT", name, seconds: 0 }) })),
    [],
  ],
  ["not interrupts", (r) => [1, 2].map(() => fail(r, { id: 1 }, { error: "GraphInterrupt: waiting" })), []],
]);

const padding = Object.fromEntries(Array.from({ length: 3000 }, (_, key) => [`field_${key}`, "x"]));
const quote = (r, input, fields = {}) => r.tool("quote", input, { output: { price: { usd: 1 } }, cost: 1, ...fields });
cases(
  "spec_violation",
  [
    ["a missing field", (r) => quote(r, {}), [1]],
    ["null and empty text are missing", (r) => [quote(r, { region: null }), quote(r, '{"region": ""}')], [1, 1]],
    ["a dotted path in the output", (r) => quote(r, { region: "eu" }, { output: { price: {} } }), [1]],
    ["whatever the payload's size", (r) => [quote(r, padding), quote(r, { ...padding, region: "eu" })], [1]],
    ["an error that names the field", (r) => quote(r, null, { error: "Missing required field: 'region'" }), [1]],
    ["not zero or false", (r) => quote(r, { region: false }, { output: { price: { usd: 0 } } }), []],
    ["not a payload that was not exported", (r) => quote(r, null, { output: null }), []],
    ["not the output of a call that failed", (r) => quote(r, { region: "eu" }, { error: "down", output: {} }), []],
  ],
  {
    analyzers: {
      spec_violations: {
        contracts: [
          { name: "c", span_name: "quote", required_input_fields: ["region"], required_output_fields: ["price.usd"] },
        ],
      },
    },
  },
);

const agent = (r, name, parent = r.rootId) => r.span({ type: "AGENT", name, parent, seconds: 0 });
const plainRoot = { root: { name: "handler" } };
cases("multi_agent_waste", [
  ["two agents that call models", (r) => [r.model({ cost: 1 }), r.model({ cost: 3, parent: agent(r, "helper") })], [2]],
  ["not a chain of wrappers", (r) => r.model({ cost: 1, parent: agent(r, "inner", agent(r, "middle")) }), []],
  [
    "not one agent's loop turns",
    (r) => ["agent turn 1", "agent turn 2", "Agent"].map((name) => r.model({ cost: 1, parent: agent(r, name) })),
    [],
  ],
  [
    "not a plain root above one agent",
    (r) => [r.model({ cost: 1 }), r.model({ cost: 1, parent: agent(r, "only") })],
    [],
    plainRoot,
  ],
  [
    "not a trace with no cost",
    (r) => ["a", "b"].map((name) => r.model({ model: "unpriced", parent: agent(r, name) })),
    [],
  ],
]);

test("the observed baseline is the median of matching, successful single-agent runs", async () => {
  const task = (id, name, input, steps) => run({ id, root: { type: "AGENT", name, input } }, steps);
  const project = new Project();
  await project.profile([
    ...task("multi", "Refund_Flow", "same", (r) => [
      r.model({ cost: 4 }),
      r.model({ cost: 6, parent: agent(r, "helper") }),
    ]),
    ...[1, 2, 9].flatMap((cost) => task(`single-${cost}`, "refund-flow", "same", (r) => r.model({ cost }))),
    ...task("other input", "refund-flow", "different", (r) => r.model({ cost: 50 })),
    ...task("failed", "refund-flow", "same", (r) => [r.model({ cost: 50 }), fail(r)]),
  ]);
  project.json(["analyze", "multi-agent-waste", "--baseline-mode", "observed"]);
  const { files } = project.json(["report", "generate"]);
  const [issue] = project.json(["report", "show", "latest"]).issues;
  expect(issue).toMatchObject({ basis: "modelled", wasted_cost_usd: "8.000000000", claimed_cost_usd: "8.000000000" });
  expect(issue.evidence[0].attributes.baseline_trace_ids).toEqual(["single-1", "single-2", "single-9"]);
  expect(files.html).toMatch(/\.html$/);

  const stricter = { multi_agent_waste: { baseline_mode: "observed", min_baseline_matches: 4 } };
  expect((await project.use((workspace) => analyze(workspace, stricter))).issue_count).toBe(0);
});

const read = (r, fields = {}) => r.tool("read_file", { path: "a" }, { cost: 1, ...fields });
const same = (r, fields = {}) => r.model({ input: "same prompt", cost: 1, ...fields });
cases("duplicate_call", [
  ["a repeated read", (r) => [read(r), read(r), read(r)], [2]],
  [
    "a repeated model call, whatever its response id",
    (r) =>
      ["a", "b"].map((id) => same(r, { output: { id, choices: [{ message: { role: "assistant", content: "4" } }] } })),
    [1],
  ],
  ["not polling", (r) => ["busy", "busy", "done"].map((output) => read(r, { output })), []],
  ["not after a wait", (r) => [read(r), r.wait(30), read(r)], []],
  ["not paging", (r) => [1, 2].map((page) => r.tool("list_rows", { page })), []],
  ["not a re-run after an edit", (r) => [read(r), r.tool("edit_file", { path: "a" }), read(r)], []],
  ["not sampling", (r) => [1, 2].map(() => same(r, { modelParameters: { temperature: 1 } })), []],
  ["not writes", (r) => [1, 2].map(() => r.tool("send_mail", { to: "x" })), []],
]);

const cut = { choices: [{ finish_reason: "length", message: { role: "assistant", content: "It wa" } }] };
const ask = [{ role: "user", content: "Write." }];
const said = (content) => ({ role: "assistant", content });
const answered = (content) => (r) => [
  r.model({ input: ask, output: said(content), cost: 2 }),
  r.model({ input: [...ask, said(content), { role: "user", content: "Once more." }] }),
];
const limited = (output) => (r) =>
  [256, 2000].map((max_tokens) =>
    r.model({ input: { messages: ask, max_tokens }, usage: { input: 9, output }, cost: 2 }),
  );
cases("truncated_output", [
  ["JSON that closes but is broken", answered('{"a": 1,}'), [2]],
  ["JSON that closes too early", answered('{"a": 1}, "b": 2}'), [2]],
  ["JSON Lines cut in the last line", answered('{"a": 1}\n{"a": "}'), [2]],
  ["JSON cut inside a code fence", answered('Here:\n```json\n{"a": [1, 2'), [2]],
  ["a reply as long as the request's limit", limited(256), [2]],
  [
    "a reply as long as the limit among the model parameters",
    (r) =>
      [256, 2000].map((max_tokens) =>
        r.model({ input: ask, modelParameters: { max_tokens }, usage: { input: 9, output: 256 }, cost: 2 }),
      ),
    [2],
  ],
  ["not a reply below the limit", limited(255), []],
  ["not JSON followed by prose", answered('{"a": "\\"}"}\nThat is the config.'), []],
  ["not JSON Lines", answered('{"a": 1}\n{"a": 2}'), []],
  ["not a link", answered('["Dune" by Herbert](https://example.org) is good.'), []],
  ["not an excerpt in a closed fence", answered('```json\n{"a": 1, ...\n```'), []],
  [
    "cut and asked again",
    (r) => [r.model({ input: ask, output: cut, cost: 2 }), r.model({ input: ask, cost: 3 })],
    [2],
  ],
  [
    "unparseable and corrected",
    (r) => [
      r.model({ input: ask, output: '{"a": ', cost: 2 }),
      r.model({ input: [...ask, { role: "assistant", content: '{"a": ' }, { role: "user", content: "Valid JSON." }] }),
    ],
    [2],
  ],
  ["not cut and left", (r) => [r.model({ input: ask, output: cut, cost: 2 }), r.model()], []],
  [
    "not cut and continued",
    (r) => [
      r.model({ input: ask, output: cut, cost: 2 }),
      r.model({ input: [...ask, cut.choices[0].message, { role: "user", content: "Go on." }] }),
    ],
    [],
  ],
]);

/** A call with a 2,000-token system prompt and a 100-token question. */
function prompted(r, { system = prose(r.id, 2000), question = `q${r.rows.length}`, read = 0, ...fields } = {}) {
  const input = [
    { role: "system", content: system },
    { role: "user", content: prose(question, 100) },
  ];
  return r.model({ name: r.id, input, usage: { input: 2100 - (read ?? 0), input_cache_read: read }, ...fields });
}
const thrice = (options) => (r) => [1, 2, 3].map(() => prompted(r, options));
/** A 4,000-token conversation that grows by 100 tokens a turn, and is written anew after each pause. */
const paused = (pauses) => (r) => {
  const input = [{ role: "system", content: prose(r.id, 3900) }];
  [0, ...pauses].forEach((seconds, turn) => {
    r.wait(seconds);
    input.push({ role: "user", content: prose(`turn ${turn}`, 100) });
    const usage = { input: 0, input_cache_read: 0, input_cache_creation: 4000 + 100 * turn };
    r.model({ name: r.id, model: "claude-sonnet-4-5", input: [...input], usage });
  });
};
const headed =
  (lines, readAt = (_at) => 0) =>
  (r) =>
    lines.map((line, at) => prompted(r, { system: `${line}\n${prose(r.id, 1999)}`, read: readAt(at) }));
cases("cache_miss", [
  // 12,300 tokens at $3.45 a million, less $2.25 a million on 4,200.
  ["expiry pays the one-hour premium once for each token", paused([600, 600, 600]), [0.032985]],
  // 8,200 tokens at $3.45 a million, less $2.25 a million on all of them.
  ["and again after more than an hour", paused([600, 4000, 600]), [0.00984]],
  ["not a change between the only two calls", headed(["v1", "v2"]), []],
  ["not fixed prompts that take turns", headed([..."ababab"], (at) => (at < 2 ? 0 : 1920)), []],
  ["caching off: two repeats of 2,000 tokens at $1.50 a million", thrice({}), [0.006]],
  ["net of one write premium", thrice({ model: "claude-sonnet-4-5" }), [0.0093]],
  ["the lifetime runs from the last call", (r) => [1, 2, 3].map(() => [prompted(r), r.wait(240)]), [0.006]],
  ["not beyond the lifetime", (r) => [1, 2].map(() => [prompted(r), r.wait(400)]), []],
  ["not calls sent at once", thrice({ at: 5 }), []],
  ["not a hit", (r) => [prompted(r), prompted(r, { read: 1920 })], []],
  ["not another model", (r) => [prompted(r), prompted(r, { model: "gpt-4o" })], []],
  ["not a prefix too short for the model", thrice({ model: "claude-haiku-4-5" }), []],
  [
    "not a prompt that changed once",
    (r) =>
      ["v1", "v1", "v2", "v2"].map((version, at) =>
        prompted(r, { system: `${version}\n${prose("rules", 1999)}`, read: at % 2 ? 1920 : 0 }),
      ),
    [],
  ],
]);

test("prefixes are compared across runs", async () => {
  const system = (line, label) => ({ role: "system", content: `${line}\n${prose(label, 3000)}` });
  const calls = {
    hidden: (n) => [[system("Rules", "hidden"), { role: "user", content: `q${n}` }], 7000, 0],
    lone: (n) => [[system(`Now: 10:0${n}`, "lone")], 3000, 0],
    tenants: (n) => [
      [system(`Tenant ${n % 2}`, "tenants"), { role: "user", content: `q${n}` }],
      3000,
      n < 2 ? 0 : 2944,
    ],
  };
  const rows = Object.entries(calls).flatMap(([name, call]) =>
    [0, 1, 2, 3, 4].flatMap((n) => {
      const [input, tokens, read] = call(n);
      return run({ at: n * 20 }, (r) =>
        r.model({ name, input, usage: { input: tokens - read, input_cache_read: read } }),
      );
    }),
  );
  const project = new Project();
  await project.profile(rows);
  const found = await project.sql(`
    SELECT detail->>'cause' AS cause, wasted_cost_usd AS waste, potential_savings_usd AS potential
    FROM issues WHERE kind = 'cache_miss' ORDER BY cause`);
  // Each repeat of 3,000 tokens at $1.50 a million.
  const repeat = expect.closeTo(0.0045, 4);
  expect(
    found.map(({ cause, waste, potential }) => [cause, Number(formatMoney(waste)), Number(formatMoney(potential))]),
  ).toEqual([...Array(4).fill(["caching_off", 0, repeat]), ...Array(4).fill(["volatile_line", repeat, 0])]);
});

test("each dollar is claimed once, in order, and the rest is repriced", async () => {
  const contracts = [{ name: "get_order", required_input_fields: ["region"] }];
  const rows = run({}, (r) => [
    fail(r),
    fail(r, { id: 1 }, { cost: 2 }),
    r.model({ cost: 4, output: "The lookup failed." }),
    r.model({ cost: 6, parent: agent(r, "helper") }),
  ]);
  const { issues, summary } = await new Project({ analyzers: { spec_violations: { contracts } } }).profile(rows);
  expect(
    issues.map(({ kind, wasted_cost_usd, claimed_cost_usd }) => [
      kind,
      Number(wasted_cost_usd),
      Number(claimed_cost_usd),
    ]),
  ).toEqual([
    ["multi_agent_waste", 6.5, 5],
    ["retry_loop", 2, 2],
    ["spec_violation", 1, 1],
    ["spec_violation", 2, 0],
  ]);
  expect(summary.wasted_by_basis_usd).toEqual({
    measured: "3.000000000",
    modelled: "0.000000000",
    assumed: "5.000000000",
  });
});

test("what-if saves what the analyzer finds at that cap, in the runs chosen, whatever is stored", async () => {
  const project = new Project({ analyzers: { oversized_results: { min_tokens: 3000, cap_tokens: 1000 } } });
  const rows = [100, 600, 4000].flatMap((tokens, index) =>
    run({ at: index * 86_400 }, (trace) => {
      const input = [
        { role: "user", content: "Find it" },
        { role: "tool", tool_call_id: "call", content: prose("result", tokens) },
      ];
      trace.model({ input, usage: { input: tokens + 5, output: 10 } });
    }),
  );
  await project.profile(rows);
  await project.use(async (workspace) => {
    const saving = async (filter) =>
      (await whatIf(workspace, { capToolResults: 500, ...filter })).scenarios[0].saving_usd;
    const [all, early] = [await saving({}), await saving({ until: "2026-11-04" })];
    const found = await analyze(workspace, { oversized_results: { min_tokens: 500, cap_tokens: 500 } });
    expect(found).toMatchObject({ issue_count: 2, potential_savings_usd: all });
    expect(await saving({ until: "2026-11-04" })).toBe(early);
    expect(Number(early)).toBeGreaterThan(0);
  });
});
