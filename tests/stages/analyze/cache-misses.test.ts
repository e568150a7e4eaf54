import { expect, test } from "vitest";
import { formatMoney } from "../../../src/model/money.js";
import { Project } from "../../support/project.js";
import { prose, run } from "../../support/run.js";
import { cases } from "../../support/waste.js";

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
  await project.analyze(rows);
  const found = await project.sql(`
    SELECT detail->>'cause' AS cause, wasted_cost_usd AS waste, potential_savings_usd AS potential
    FROM issues WHERE kind = 'cache_miss' ORDER BY cause`);
  // Each repeat of 3,000 tokens at $1.50 a million.
  const repeat = expect.closeTo(0.0045, 4);
  expect(
    found.map(({ cause, waste, potential }) => [cause, Number(formatMoney(waste)), Number(formatMoney(potential))]),
  ).toEqual([...Array(4).fill(["caching_off", 0, repeat]), ...Array(4).fill(["volatile_line", repeat, 0])]);
});
