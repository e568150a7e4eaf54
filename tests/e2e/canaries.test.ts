import { createHmac } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Hasher } from "../../src/stages/protect/hasher.js";
import { inputFile, jsonl, Project } from "../support/project.js";
import { run } from "../support/run.js";
import { SECRETS } from "../support/secrets.js";

test("digests are HMAC-SHA256", () => {
  const property = fc.property(
    fc.uint8Array({ maxLength: 100 }),
    fc.string({ unit: "grapheme" }),
    fc.constantFrom(1, 1, 100_000),
    (key, piece, times) => {
      const [hasher, text] = [new Hasher(key), piece.repeat(times)];
      expect(hasher.digest(text)).toBe(createHmac("sha256", key).update(text).digest("base64url").slice(0, 12));
      expect(hasher.lastSize).toBe(Buffer.byteLength(text));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});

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
  for (let start = 0; start < files.length; start += 10) {
    const { stdout, stderr } = project.run([
      "ingest",
      "--json",
      ...files.slice(start, start + 10).map((content) => inputFile(content)),
    ]);
    expect(stderr).toContain("line");
    expect(leaks(stdout + stderr)).toEqual([]);
  }
});

const rows = run({ userId: "user-4711" }, (r) => {
  r.tool(
    "get_profile",
    { who: "user-4711", max_tokens: 50 },
    { output: `mail a@example.org. ${"filler ".repeat(200)}THE END` },
  );
  for (const _ of [1, 2]) r.tool("get_order", { id: 1 }, { error: "boom" });
});

test("by default there are capped previews and no user id, and redactions are counted", async () => {
  const project = new Project();
  const { audit } = await project.profile(rows);
  const [span] = await project.sql(
    "SELECT input_preview, length(output_preview) AS length FROM raw_spans WHERE name = 'get_profile'",
  );
  expect(span.input_preview).toBe('{"who":"[IDENTITY]","max_tokens":50}');
  expect(span.length).toBeLessThanOrEqual(500);
  expect(await project.everything()).not.toMatch(/THE END|user-4711/);
  expect(audit.redactions).toEqual(["email", "identity"].map((type) => ({ type, span_name: "get_profile", count: 1 })));
});

test("with previews off no payload text is kept, and the findings are the same", async () => {
  const project = new Project({ privacy: { store_redacted_io: false } });
  expect((await project.profile(rows)).summary.issues_by_kind).toEqual({ retry_loop: 1 });
  expect(await project.everything()).not.toContain("filler");
});

test("with hashing off nothing is called a repeat", async () => {
  const { summary, audit } = await new Project({ privacy: { hash_inputs: false } }).profile(rows);
  expect([summary.issue_count, audit.coverage.io_hashes]).toEqual([0, 0]);
});

test("a key is made once, private and ignored by git, and the store refuses any other", () => {
  const project = new Project();
  const ingest = (AGENTPROF_HASH_SALT) => project.run(["ingest", inputFile(rows)], { env: { AGENTPROF_HASH_SALT } });
  expect([ingest("").status, ingest("").status]).toEqual([0, 0]);
  expect(statSync(join(project.root, ".agentprof/hash.key")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(project.root, ".agentprof/.gitignore"), "utf8")).toBe("*\n");
  expect(ingest("another key of enough length")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is not the one"),
  });
  expect(ingest("short")).toMatchObject({ status: 2, stderr: expect.stringContaining("at least 16 bytes") });
});
