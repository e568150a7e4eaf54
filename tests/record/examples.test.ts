import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { analyzeRun } from "../../src/index.js";
import { STEP_TYPES } from "../../src/model/run-document.js";
import { AgentProject, example, fitsSchema, schema } from "../support/agents.js";
import { needs } from "../support/needs.js";

test("the examples are diagnosed as they say", async () => {
  const project = new AgentProject();
  const found = {
    "healthy.js": [],
    "invented-argument.js": ["hallucinated_tool_argument"],
    "bad-retrieval.js": ["bad_retrieval"],
    "ignored-error.js": ["ignored_tool_result", "final_answer_conflict"],
  };
  for (const [name, failure_types] of Object.entries(found)) {
    const run_id = project.record(example(name));
    expect(await project.call(analyzeRun, "latest")).toMatchObject({ run_id, failure_types });
  }
});

test("the Python example fits the schema, and is the latest run once imported", needs("python3"), async () => {
  const project = new AgentProject();
  project.record(example("healthy.js"));
  const input = spawnSync("python3", [example("emit_run.py")], { encoding: "utf8" }).stdout;
  const document = JSON.parse(input);
  expect(fitsSchema(document)).toBe(true);
  expect(fitsSchema({ ...document, steps: [{ step_id: "s", type: "other" }] })).toBe(false);
  expect(schema.$defs.step.properties.type.enum).toEqual(STEP_TYPES);
  project.json(["import", "-"], { input });
  expect(await project.call(analyzeRun, "latest")).toMatchObject({
    run_id: document.run.run_id,
    failure_types: ["ignored_tool_result", "final_answer_conflict"],
  });
});
