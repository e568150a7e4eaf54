import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Project } from "../support/project.js";

const STORY = [
  "AgentProf found 4 issue(s) and $0.060000000 of estimated wasted spend.",
  "Top finding: multi-agent trace trace-multi-agent-1 cost 2.00x an estimated single-agent baseline across 3 agents.",
];

test("the demo tells its story, again and again, and leaves the user's workspace alone", () => {
  const project = new Project("not: [valid");
  for (const _ of [1, 2]) expect(project.run(["demo"]).stdout.split("\n").slice(0, 2)).toEqual(STORY);
  expect(readdirSync(project.root).sort()).toEqual(["agentprof-demo", "agentprof.yml"]);
  expect(readdirSync(join(project.root, "agentprof-demo/reports"))).toEqual(
    expect.arrayContaining(["demo.html", "demo.json", "demo.md", "demo-multi-agent-waste.svg"]),
  );
});
