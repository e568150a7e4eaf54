import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** Vitest's global setup. The CLI, the workers and recorded agents run from `dist/`, so every run builds it first. */
export function setup(project) {
  const { root } = project.config;
  const { scripts } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  // As `npm run build` would, without needing npm on PATH.
  const PATH = [join(root, "node_modules/.bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
  const build = () => {
    // The compiler's messages go to stderr, as stdout may be a reporter's JSON.
    execSync(scripts.build, { cwd: root, env: { ...process.env, PATH }, stdio: ["ignore", 2, 2] });
  };
  build();
  project.onTestsRerun(build);
}
