import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { storyRows } from "../../src/demo/story.js";
import { inputFile, Project } from "../support/project.js";

test.each([
  ["privacy:\n  redact:\n    emials: false\n", /unknown key privacy\.redact\.emials/],
  ["privacy:\n  max_evidence_chars: many\n", /privacy\.max_evidence_chars/],
  [
    "privacy:\n  redact:\n    custom_patterns: [{name: a, regex: '('}]\n",
    /custom_patterns\.0\.regex: not a valid regular expression/,
  ],
  ["project:\n  name: a\n name: b\n", /agentprof\.yml, line 3/],
])("a bad config is an error that names the place", (yaml, message) => {
  expect(new Project(yaml).run(["init"])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});

test("store.path moves the store", () => {
  const project = new Project({ store: { path: "elsewhere/it's.duckdb" } });
  project.json(["profile", inputFile(storyRows())]);
  expect(readdirSync(join(project.root, "elsewhere"))).toEqual(["it's.duckdb"]);
});
