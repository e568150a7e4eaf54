import fc from "fast-check";
import { expect, test } from "vitest";
import { PLANTED_FORMS } from "../support/planted.js";
import { inputFile, Project } from "../support/project.js";
import { run } from "../support/run.js";

const asText = (planted) => (typeof planted === "string" ? planted : JSON.stringify(planted));

/** Each gives the fields of a failing tool call, which then reaches the report as a retry. */
const PLACES = [
  (planted) => ({ input: planted }),
  (planted) => ({ input: { steps: [{ content: planted }] } }),
  (planted) => ({ input: JSON.stringify({ command: asText(planted) }) }),
  (planted) => ({ output: planted }),
  (planted) => ({ output: `Read 1 file:\n${asText(planted)}\nDone.` }),
  (planted) => ({ error: asText(planted) }),
  (planted) => ({ metadata: { note: planted } }),
  (planted) => ({ tags: [asText(planted)] }),
  (planted) => ({ name: asText(planted) }),
];

test("no planted secret or personal value reaches any file or output, wherever it stands in a trace", async () => {
  const planting = (form) =>
    fc.record({ value: form.value, place: fc.constantFrom(...PLACES), form: fc.constant(form) });
  const cases = fc.sample(fc.tuple(...PLANTED_FORMS.map(planting)), { seed: 15, numRuns: 6 }).flat();
  const rows = cases.flatMap(({ form, value, place }) =>
    run({}, (r) => {
      const planted = form.plant(value);
      r.model({ input: [{ role: "user", content: asText(planted) }], calls: [["lookup", { planted }]], cost: 1 });
      for (const _ of [1, 2]) r.tool("lookup", "x", { error: "failed", cost: 1, ...place(planted) });
    }),
  );
  const project = new Project();
  const outputs = [
    ["profile", inputFile(rows), "--keep-bodies"],
    ["list", "--limit", "5000"],
    ["show", "latest", "--json"],
    ["export", "latest"],
    ["top", "--by", "tool", "--limit", "5000"],
  ].map((args) => project.run(args));
  expect(outputs.filter(({ status }) => status !== 0).map(({ stderr }) => stderr)).toEqual([]);
  const all = `${await project.everything()}${outputs.map(({ stdout, stderr }) => stdout + stderr).join("")}`;
  expect(all).toContain("[SECRET]");
  const leaked = cases.filter(({ value }) => all.includes(value));
  expect(leaked.map(({ form, place }) => `${form.name} in ${place}`)).toEqual([]);
});
