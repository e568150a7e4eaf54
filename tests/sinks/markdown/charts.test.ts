import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

describe("the charts", () => {
  it("are linked from the Markdown, and go when a new report with that id has none", async () => {
    const project = new Project();
    const options = { reportId: "r", outputDir: "out" };
    const files = () => readdirSync(join(project.root, "out")).sort();
    const rows = run({}, (root) => {
      for (const name of ["a", "b"]) root.model({ parent: root.span({ type: "AGENT", name }), cost: 1 });
    });
    const { multi_agent } = await project.profile(rows, options);
    expect(multi_agent).toMatchObject([{ agent_count: 3, cost_usd: "2.000000000", baseline_usd: "1.000000000" }]);
    const linked = readFileSync(join(project.root, "out/r.md"), "utf8").match(/[\w-]+\.svg/g);
    expect(linked.sort()).toEqual(["r-multi-agent-waste.svg", "r-waterfall.svg"]);
    expect(files()).toEqual([...linked, "r.html", "r.json", "r.md"]);
    await project.profile(rows, { ...options, release: "none" });
    expect(files()).toEqual(["r.html", "r.json", "r.md"]);
  });
});
