import { expect, test } from "vitest";
import { exportRun, importRuns, sanitize } from "../../src/index.js";
import { classifyKey, SECRET_GLOBS } from "../../src/privacy/redact/sensitive-keys.js";
import { scrub, trace } from "../../src/record/index.js";
import { inputFile, Project } from "../support/project.js";

const PAYLOAD = { to: "kim@example.com", private_key: "plain words", note: "ships on Monday" };
const REDACTED = { to: "[EMAIL]", private_key: "[SECRET]", note: "ships on Monday" };
const DROPPED = { _redacted: "metadata_only" };
const DOCUMENT = {
  run: { run_id: "imported", agent_name: "support" },
  steps: [{ step_id: "one", type: "tool_call", name: "send", input: PAYLOAD }],
};
const inputOf = (text) => JSON.parse(text).steps[0].input;

test.each([
  [{}, REDACTED, { ...REDACTED, private_key: "«redacted»" }],
  [{ store_raw_io: true }, PAYLOAD, { ...REDACTED, private_key: "«redacted»" }],
  [{ store_redacted_io: false }, DROPPED, DROPPED],
])("under %j, the recorder and an import keep the same, and sanitize no more", async (privacy, kept, shared) => {
  const project = new Project({ privacy });
  await project.call(importRuns, inputFile([DOCUMENT]));
  // The recorder reads the settings that a command has compiled.
  const { trace: recorded } = await trace({ agent: "support", root: project.root }, (run) =>
    run.toolCall({ name: "send", input: PAYLOAD }),
  );
  expect(recorded.steps[0].input).toEqual(kept);
  expect(inputOf(await project.call(exportRun, "imported"))).toEqual(kept);
  expect(inputOf(await project.call(sanitize, "imported"))).toEqual(shared);
});

test("every name for a secret is masked by redaction and by scrub", () => {
  const names = SECRET_GLOBS.map((glob) => glob.replaceAll("*", ""));
  expect(names).toEqual(expect.arrayContaining(["password", "api_key", "apikey", "cookie", "refresh_token"]));
  for (const name of names) {
    expect(classifyKey(name), name).toBe("secret");
    expect(scrub({ [name]: "x", city: "Oslo" })).toEqual({ [name]: "«redacted»", city: "Oslo" });
  }
});
