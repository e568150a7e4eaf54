import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportRun, importRuns } from "../../src/index.js";
import { runDocument } from "../support/agent-replay.js";
import { inputFile, Project } from "../support/project.js";

describe("bodies", () => {
  const input = {
    "x-api-key": "k-123456",
    max_tokens: 5,
    className: "c",
    internalNote: "plans",
    text: "mail a@example.org",
  };
  const file = () =>
    inputFile(
      JSON.stringify(
        runDocument(
          [1, 2, 3].map((n) => ({ step_id: `t${n}`, type: "tool_call", name: "get", input, output: n })),
          { task: "ask b@example.org" },
        ),
      ),
    );

  test("sanitize scrubs what was stored raw, under an ignore file written later", async () => {
    const project = new Project({ privacy: { store_raw_io: true } });
    await project.call(importRuns, file());
    writeFileSync(join(project.root, ".agent-replayignore"), "# private\n\nINTERNAL*\n");
    const { run: header, steps } = JSON.parse(project.run(["sanitize", "latest"]).stdout);
    expect(header.task).toBe("ask [EMAIL]");
    expect(steps[0].input).toEqual({
      ...input,
      "x-api-key": "[SECRET]",
      internalNote: "«redacted»",
      text: "mail [EMAIL]",
    });
    expect(JSON.parse(await project.call(exportRun)).steps[0].input.text).toBe(input.text);
  });

  test("the ignore file applies at import, to previews too", async () => {
    const project = new Project();
    writeFileSync(join(project.root, ".agent-replayignore"), "internal[m-n]ote\r\ntype\r\n");
    await project.call(importRuns, file());
    expect(await project.everything()).not.toContain("plans");
    expect(JSON.parse(await project.call(exportRun)).steps[0].type).toBe("tool_call");
  });

  test.each([{ AGENT_REPLAY_METADATA_ONLY: " Yes " }, { AGENT_REPLAY_CAPTURE_BODIES: "0" }])(
    "%j drops them, and the placeholders are not a loop",
    async (env) => {
      const project = new Project();
      project.json(["import", file()], { env });
      const exported = await project.call(exportRun);
      expect(JSON.parse(exported).steps[0]).toMatchObject({ input: { _redacted: "metadata_only" }, state_after: null });
      expect(await project.everything()).not.toContain("plans");
      expect((await new Project().profile(inputFile(exported))).summary.issue_count).toBe(0);
    },
  );
});
