import { spawn, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { forkRun, replayRun } from "../../src/index.js";
import { inputFile, Project, REPO, tempFolder } from "./project.js";

export const example = (name) => join(REPO, "examples", name);

const RECORDER = pathToFileURL(join(REPO, "dist/src/record/index.js"));

/** Writes an agent outside the project. Its code has the recorder's exports, and `ran(name)` to tell of real work. */
export function agent(code) {
  const path = join(tempFolder(), "agent.mjs");
  const names =
    "Trace, trace, scrub, recallLessons, wrapTool, wrapModel, wrapRetrieval, wrapMemoryRead, wrapMemoryWrite";
  writeFileSync(
    path,
    `import { appendFileSync } from "node:fs";
     import { ${names} } from "${RECORDER}";
     const { RAN_FILE } = process.env;
     const ran = (name) => RAN_FILE ? appendFileSync(RAN_FILE, "ran " + name + "\\n") : console.log("ran " + name);
     const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
     const variant = process.argv[2];
     ${code}`,
  );
  return path;
}

export const whatRan = (text) => [...text.matchAll(/^ran (.*)$/gm)].map((match) => match[1]);

/** A project whose agents and commands share the key that the first of them makes. */
export class AgentProject extends Project {
  env = { PATH: process.env.PATH, AGENTPROF_HASH_SALT: "" };

  run(args, { env = {}, ...options } = {}) {
    return super.run(args, { ...options, env: { ...this.env, ...env } });
  }

  use(work, options = {}) {
    return super.use(work, { env: this.env, ...options });
  }

  node(args, env = {}) {
    return spawnSync(process.execPath, [args].flat(), {
      cwd: this.root,
      env: { ...this.env, ...env },
      encoding: "utf8",
    });
  }

  startNode(args) {
    return spawn(process.execPath, args, { cwd: this.root, env: this.env });
  }

  /** Runs an agent that records one run, and returns the run's id. */
  record(args, env = {}) {
    const before = this.runIds();
    const { stderr } = this.node(args, env);
    const id = this.runIds().find((each) => !before.includes(each));
    if (!id) throw new Error(`Nothing was recorded: ${stderr}`);
    return id;
  }

  runIds() {
    const names = readdirSync(this.root, { recursive: true });
    return names.flatMap((name) => /(run_\w+)\.jsonl$/.exec(name)?.[1] ?? []);
  }

  runFile(id) {
    return join(this.root, ".agentprof/runs", `${id}.jsonl`);
  }

  /** The steps in a run's file, in the order in which they were written. */
  written(id) {
    const lines = readFileSync(this.runFile(id), "utf8").trim().split("\n");
    return lines.flatMap((line) => JSON.parse(line).step ?? []);
  }

  /** `forkRun` or `replayRun`, with its result and the tools that really ran. */
  async callRerun(operation, id, command, options = {}) {
    // Outside the project, as what a live tool was given may be private.
    const RAN_FILE = inputFile("", "ran.txt");
    const settings = { command: [process.execPath, ...[command].flat()], output: "ignore", ...options };
    const result = await this.use((workspace) => operation(workspace, id, settings), {
      env: { ...this.env, RAN_FILE },
    });
    return { ...result, ran: whatRan(readFileSync(RAN_FILE, "utf8")) };
  }

  /** `fork` or `replay`, with what it printed, its exit status and the tools that really ran. */
  rerun(args, command, patch = undefined) {
    const patchFile = join(tempFolder(), "patch.json");
    writeFileSync(patchFile, JSON.stringify(patch ?? {}));
    const options = [...(patch ? ["--patch", patchFile] : []), "--json"];
    const { status, stdout, stderr } = this.run([...args, ...options, "--", process.execPath, ...[command].flat()]);
    return { ...JSON.parse(stdout), status, stderr, ran: whatRan(stderr) };
  }
}

/** Records a run of the script, and forks or replays it through the library or, under `cli`, the commands. */
export function recorded(script, env = {}) {
  const project = new AgentProject();
  const id = project.record(script, env);
  return {
    project,
    id,
    fork: (from, patch = undefined, { allow = [], variant = "" } = {}) =>
      project.callRerun(forkRun, id, [script, variant], { from, patch, allow }),
    replay: (variant = "") => project.callRerun(replayRun, id, [script, variant]),
    cli: {
      fork: (from, patch = undefined, { allow = [], variant = "" } = {}) =>
        project.rerun(
          ["fork", id, "--from", from, ...allow.flatMap((name) => ["--allow", name])],
          [script, variant],
          patch,
        ),
      replay: (variant = "", patch = undefined) => project.rerun(["replay", id], [script, variant], patch),
    },
  };
}

export const schema = JSON.parse(readFileSync(join(REPO, "docs/run.schema.json"), "utf8"));

export const fitsSchema = (document) => z.fromJSONSchema(schema).safeParse(document).success;
