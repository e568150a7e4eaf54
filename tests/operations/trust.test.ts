import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inputFile, Project, tempFolder } from "../support/project.js";
import { costing } from "../support/run.js";

test("a config's plugin runs only while it is trusted as it is, or when it is named", () => {
  const project = new Project({ analyzers: { plugins: { modules: ["plugin.mjs"] } } });
  const [mark, path] = [join(tempFolder(), "ran"), inputFile(costing("a", 1))];
  const env = { XDG_CONFIG_HOME: tempFolder() };
  const write = (name, text) => writeFileSync(join(project.root, name), text);
  write("rules.mjs", `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(mark)}, "");`);
  write("plugin.mjs", 'import "./rules.mjs"; export default () => [];');
  const runs = (...args) => {
    rmSync(mark, { force: true });
    return { ...project.run(args, { env }), ran: existsSync(mark) };
  };
  const notRun = { ran: false, stderr: expect.stringMatching(/plugin\.mjs was not run.*agentprof trust/s) };

  expect(runs("profile", path)).toMatchObject({ status: 0, ...notRun });
  expect(runs("list")).toMatchObject({ status: 0, ...notRun });
  expect(runs("check", path, "--fail-on", "plugin")).toMatchObject({ status: 2, ran: false });
  expect(runs("analyze", "--plugin", "plugin.mjs").ran).toBe(true);

  expect(runs("trust")).toMatchObject({ status: 0, ran: false });
  expect(readdirSync(join(env.XDG_CONFIG_HOME, "agentprof/trust"))).toHaveLength(1);
  expect(runs("check", path, "--fail-on", "plugin")).toMatchObject({ status: 0, ran: true });
  expect(project.copy().run(["list"], { env }).stderr).toMatch(/was not run/);

  write("rules.mjs", `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(mark)}, "changed");`);
  expect(runs("list")).toMatchObject(notRun);
});
