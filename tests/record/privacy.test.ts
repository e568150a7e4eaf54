import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { analyzeRun } from "../../src/index.js";
import { AgentProject, agent } from "../support/agents.js";

describe("privacy", () => {
  const SECRETS = ["buyer@example.com", "hunter2-hunter2", "user-90817", "ACCT-4411", "north-wing"];
  const leaky =
    agent(`const find = wrapTool("find", (args) => ({ ...args, note: "mail buyer@example.com on ACCT-4411" }));
    const fail = wrapTool("fail", () => { throw new Error("no buyer@example.com on ACCT-4411"); }, { metadata: { to: "buyer@example.com" } });
    await trace({ agent: "a", task: "Help buyer@example.com on ACCT-4411", metadata: { user_id: "user-90817" }, out: "out.json" }, async () => {
      await find({ password: "hunter2-hunter2", who: "user-90817", room: "north-wing" });
      await fail().catch(() => {});
    });`);
  const config = { privacy: { redact: { custom_patterns: [{ name: "account", regex: "ACCT-\\d+" }] } } };

  test("a stale config drops payloads; a compiled one and the ignore file redact them", async () => {
    const project = new AgentProject(config);
    writeFileSync(join(project.root, ".agent-replayignore"), "room\n");
    expect(project.node(leaky).stderr).toContain("Run `agentprof init`");
    expect(project.written(project.runIds()[0])[0].output).toEqual({ _redacted: "metadata_only" });
    project.json(["list"]);
    expect(project.written(project.record(leaky))[0].output).toEqual({
      password: "[SECRET]",
      who: "[IDENTITY]",
      room: "«redacted»",
      note: "mail [EMAIL] on [ACCOUNT]",
    });
    project.json(["list"]);
    project.configure({ ...config, project: { name: "edited" } });
    expect(project.written(project.record(leaky))[0].output).toEqual({ _redacted: "metadata_only" });
    const stored = await project.everything();
    expect(SECRETS.filter((secret) => stored.includes(secret))).toEqual([]);
  });

  test("metadata-only mode keeps no body", () => {
    const project = new AgentProject();
    const [step] = project.written(project.record(leaky, { AGENT_REPLAY_METADATA_ONLY: "1" }));
    expect(step).toMatchObject({ input: { _redacted: "metadata_only" }, output: { _redacted: "metadata_only" } });
  });

  test.each([
    ["three addresses", "buyerN@example.com", []],
    ["three addresses in text", "Desk <buyerN@example.com>, help@example.com", []],
    ["three values that a hook hides", "desk-N", []],
    ["one address", "buyer@example.com", ["loop_detected"]],
  ])("values that redaction makes alike repeat only if they were the same: %s", async (_, to, found) => {
    const project = new AgentProject();
    project.record(
      agent(`const find = wrapTool("find_customer", () => ({ found: false }));
        const redact = (fields) => fields.input.to.startsWith("desk") ? { ...fields, input: { to: "***" } } : fields;
        await trace({ agent: "a", redact }, async () => { for (const n of [1, 2, 3]) await find({ to: "${to}".replace("N", n) }); });`),
    );
    expect((await project.call(analyzeRun, "latest")).failure_types).toEqual(found);
  });
});
