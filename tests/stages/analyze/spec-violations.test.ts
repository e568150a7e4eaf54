import { expect, test } from "vitest";
import { storyRows } from "../../../src/demo/story.js";
import { inputFile, Project } from "../../support/project.js";
import { cases } from "../../support/waste.js";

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

test("analyze spec-violations says when it has no contract to check", async () => {
  const project = new Project();
  await project.ingest(inputFile(JSON.stringify({ data: storyRows() }), "observations.json"));
  expect(project.run(["analyze", "spec-violations"]).stderr).toMatch(/^warning: Nothing was checked/);
  expect(project.run(["analyze"]).stderr).toBe("");
});
