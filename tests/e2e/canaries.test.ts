import fc from "fast-check";
import { expect, test } from "vitest";
import { inputFile, jsonl, Project } from "../support/project.js";
import { run } from "../support/run.js";
import { SECRETS } from "../support/secrets.js";

/** A trace with the text in every field that can hold any. */
function everywhere(text, index) {
  const common = {
    traceName: text,
    environment: text,
    release: text,
    tags: [text],
    userId: text,
    sessionId: text,
    comments: [{ content: text }],
    [text]: [text],
  };
  const spans = run(
    {
      id: `${index} ${text}`,
      root: { type: "AGENT", name: text, input: text, output: text, metadata: { allowed_tools: [text] } },
      ...common,
      userId: null,
      sessionId: null,
    },
    (r) => {
      for (const _ of [1, 2]) {
        const input = {
          messages: [{ role: "tool", name: text, content: text }],
          tools: [{ name: text, parameters: { properties: { a: {} }, required: [text] } }],
        };
        r.model({
          id: `${r.rows.length} ${text}`,
          model: text,
          promptName: text,
          input,
          calls: [[text, { [text]: text }]],
        });
        r.tool(
          text,
          { [text]: text, nested: JSON.stringify({ deeper: JSON.stringify([text]) }) },
          { error: `missing field ${text}`, metadata: { [text]: 1, note: text } },
        );
        r.tool("get", JSON.stringify([text]), { output: { error: text } });
      }
    },
  );
  const score = {
    id: text,
    traceId: spans[0].traceId,
    timestamp: spans[0].startTime,
    dataType: "TEXT",
    name: text,
    stringValue: text,
    comment: text,
  };
  const step = {
    step_id: text,
    type: "tool_call",
    name: text,
    input: { [text]: text },
    state_after: [text],
    error: text,
    metadata: { note: text },
    extra: text,
  };
  return [
    ...spans,
    { id: spans[0].traceId, timestamp: spans[0].startTime, name: text, ...common },
    score,
    { run: { run_id: `run ${index} ${text}`, agent_name: text, task: text }, steps: [step] },
  ];
}

function leaks(haystack) {
  return SECRETS.filter(({ secret }) =>
    [secret.slice(0, 10), secret.slice(-10)].some((piece) => haystack.includes(piece)),
  ).map(({ kind }) => kind);
}

test.each([[[]], [["--keep-bodies"]]])(
  "a secret in any field, anywhere around the cut, reaches no table, file or log %j",
  async (flags) => {
    const offsets = [
      0,
      ...fc.sample(fc.integer({ min: 130, max: 205 }), { seed: 1, numRuns: 3 }),
      ...fc.sample(fc.integer({ min: 400, max: 505 }), { seed: 2, numRuns: 8 }),
    ];
    const texts = SECRETS.flatMap(({ text }) =>
      offsets.map((offset) => `${"some words ".repeat(50).slice(0, offset)} ${text}`.trim()),
    );
    const project = new Project();
    const { status, stdout, stderr } = project.run([
      "profile",
      inputFile(texts.flatMap(everywhere)),
      "--verbose",
      "--all",
      ...flags,
    ]);
    expect(status).toBe(0);
    expect(leaks(stdout + stderr + (await project.everything()))).toEqual([]);
  },
);

test("a secret in a bad record reaches no error message", async () => {
  const project = new Project();
  const [row] = run({}, () => {});
  const files = SECRETS.flatMap(({ text }) => [
    `{"id": ${text}}`,
    jsonl([{ [text]: text }]),
    jsonl([{ ...row, startTime: text }]),
    `id,startTime\n"a"${text}`,
    text,
  ]);
  const paths = files.map((content) => inputFile(content));
  // A message shows ten refusals, and the error holds them all.
  const { refusals } = await project.ingest(paths).catch((error) => error);
  expect(refusals.filter((refusal) => refusal.includes("line")).length).toBeGreaterThan(100);
  expect(leaks(refusals.join("\n"))).toEqual([]);

  const { stdout, stderr } = project.run(["ingest", "--json", ...paths]);
  expect(stderr).toContain("line");
  expect(leaks(stdout + stderr)).toEqual([]);
});
