import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inputFile, Project } from "../support/project.js";
import { run } from "../support/run.js";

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
