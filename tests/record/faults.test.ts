import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AgentProject, agent, example } from "../support/agents.js";

describe("a recorder fault does not break the agent", () => {
  test("odd values and a hook that throws", () => {
    const project = new AgentProject();
    const id = project.record(
      agent(`const loop = { big: 10n, map: new Map([["a", new Set([1])]]), bad: { get x() { throw new Error(); } }, at: new Date(0) };
        loop.self = loop;
        loop.stream = (async function* () {})();
        const echo = wrapTool("echo", (value) => value);
        const redact = (fields) => { if (fields.input === "private") throw new Error(fields.input); return fields; };
        await trace({ agent: "a", redact }, async () => { if (await echo(loop) === loop) await echo("private"); });`),
    );
    expect(project.written(id).map(({ output }) => output)).toEqual([
      {
        big: "10",
        map: { a: [1] },
        bad: "(unreadable)",
        at: "1970-01-01T00:00:00.000Z",
        self: "(circular)",
        stream: "(stream)",
      },
      { _redacted: "metadata_only" },
    ]);
  });

  test("a workspace that cannot be written", () => {
    const project = new AgentProject();
    writeFileSync(join(project.root, ".agentprof"), "a file");
    const { status, stdout, stderr } = project.node(example("healthy.js"));
    expect([status, stdout]).toEqual([0, "ran get_order\nOrder ORD-1042 was delivered.\n"]);
    expect(stderr.match(/could not be recorded/g)).toHaveLength(1);
  });
});
