import { beforeAll, describe, expect, it } from "vitest";
import { exportSpeedscope } from "../../../src/index.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

describe("the speedscope export", () => {
  const project = new Project();
  const exported = (options = {}) => project.use((workspace) => exportSpeedscope(workspace, options));
  beforeAll(() =>
    project.analyze([
      ...run({ id: "one", traceName: "refund" }, (agent) => {
        for (const _ of [1, 2]) agent.tool("lookup", { id: 7 }, { error: "no", cost: 0.25 });
      }),
      ...run({ id: "two", traceName: "chat", environment: "staging" }, (agent) => agent.model({ cost: 2 })),
    ]),
  );

  it("weighs stacks by cost, waste, tokens and time", async () => {
    const { profiles, shared, $schema } = await exported();
    expect($schema).toBe("https://www.speedscope.app/file-format-schema.json");
    expect(profiles.map(({ endValue }) => endValue)).toEqual([2_500_000, 250_000, 110, 3_000_000]);
    for (const { samples, weights } of profiles) expect(samples.length).toBe(weights.length);
    expect(profiles[1].samples.map((stack) => stack.map((frame) => shared.frames[frame].name))).toEqual([
      ["refund", "agent", "lookup"],
    ]);
  });

  it("takes one trace or a filter, and names a trace that it cannot find", async () => {
    expect((await exported({ traceId: "one" })).profiles[0].endValue).toBe(500_000);
    expect((await exported({ environment: "staging" })).profiles[0].endValue).toBe(2_000_000);
    await expect(exported({ traceId: "three" })).rejects.toThrow("no trace three");
  });
});
