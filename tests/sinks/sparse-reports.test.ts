import { describe, expect, it } from "vitest";
import { Project } from "../support/project.js";
import { outputs } from "../support/reports.js";
import { retries, run } from "../support/run.js";

describe("every output makes sense of", () => {
  it("a filter that matches nothing", async () => {
    for (const text of outputs(await new Project().profile(retries(), { release: "none" }))) {
      expect(text).toContain("There are no spans to report on");
      expect(text).toContain("No run matches the filter");
      expect(text).not.toContain("$");
    }
  });

  it("traces without costs", async () => {
    for (const text of outputs(await new Project().profile(retries()))) {
      expect(text).toContain("These traces record no cost");
      expect(text).toContain("Stop retrying");
      expect(text).not.toContain("$");
    }
  });

  it("calls that cannot be priced", async () => {
    const rows = run({}, (agent) => agent.model({ model: "in-house" }));
    for (const text of outputs(await new Project().profile(rows))) {
      expect(text).toContain("No call could be priced");
      expect(text).not.toContain("$");
    }
  });

  it("traces without waste", async () => {
    for (const text of outputs(await new Project().profile(run({}, (agent) => agent.model({ cost: 2 }))))) {
      expect(text).toContain("No known pattern found");
      expect(text).toContain("$2.00");
      expect(text).not.toContain("Fix first");
    }
  });

  it("a failure that cost nothing", async () => {
    const report = await new Project().profile([...retries(), ...run({}, (agent) => agent.model({ cost: 2 }))]);
    for (const item of [...report.fixes, ...report.kinds]) item.kind = "unsafe_write_action";
    for (const text of outputs(report)) {
      expect(text).toContain("no direct cost");
      expect(text).not.toContain("measured waste");
    }
  });
});
