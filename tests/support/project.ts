import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { analyze, ingest, profile, withWorkspace } from "../../src/index.js";

export const REPO = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(REPO, "bin/agentprof.js");
export const SAMPLES = join(REPO, "fixtures/langfuse");

/** One key for all tests, so that hashes and ids can be compared between projects. */
export const ENV = { PATH: process.env.PATH, AGENTPROF_HASH_SALT: "a key for tests only" };

const folders = [];

export function removeTempFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

export function tempFolder() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), "agentprof-test-"))));
  return folders.at(-1);
}

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** Writes an input file outside any project, so that a search of the project for leaks does not find it. */
export function inputFile(content, name = "export.jsonl") {
  const path = join(tempFolder(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? jsonl(content) : content);
  return path;
}

/** Takes a path, a list of paths, or rows, which it writes to a file. */
function pathsOf(input) {
  if (typeof input === "string") return [input];
  return input.every((item) => typeof item === "string") ? input : [inputFile(input)];
}

/**
 * An empty folder in which to run the built CLI (`run`, `json`, `start`) or the library (the other methods). A command
 * costs a few tenths of a second more than its library call, so tests use the CLI for what is about the CLI.
 */
export class Project {
  root = tempFolder();
  /** What is trusted is noted here, and not among the developer's own settings. */
  env = { ...ENV, XDG_CONFIG_HOME: tempFolder() };

  constructor(config = undefined) {
    if (config) this.configure(config);
  }

  configure(config) {
    writeFileSync(join(this.root, "agentprof.yml"), typeof config === "string" ? config : stringify(config));
    return this;
  }

  /** A new project with the same files. */
  copy() {
    const copy = new this.constructor();
    cpSync(this.root, copy.root, { recursive: true });
    return copy;
  }

  run(args, { env = {}, input = undefined } = {}) {
    const options = { cwd: this.root, env: { ...this.env, ...env }, input, encoding: "utf8", maxBuffer: 1 << 28 };
    const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], options);
    return { status, stdout, stderr };
  }

  /** Runs a command with `--json`, and fails unless it succeeds. */
  json(args, options = {}) {
    const { status, stdout, stderr } = this.run([...args, "--json"], options);
    if (status !== 0) throw new Error(`agentprof ${args.join(" ")} exited with ${status}: ${stderr}`);
    return JSON.parse(stdout);
  }

  start(args, { env = {} } = {}) {
    return spawn(process.execPath, [BIN, ...args], { cwd: this.root, env: { ...this.env, ...env } });
  }

  use(work, options = {}) {
    return withWorkspace({ root: this.root, env: this.env, workers: 1, ...options }, work);
  }

  /** Calls a library function on this project's workspace, as in `call(top, { by: "tool" })`. */
  call(operation, ...args) {
    return this.use((workspace) => operation(workspace, ...args));
  }

  /** Ingests rows or paths through the library, and returns the summary. */
  ingest(input, { workers = 1, ...options } = {}) {
    return this.use((workspace) => ingest(workspace, pathsOf(input), options), { workers });
  }

  /** Ingests and analyzes, for a test that reads no report. */
  analyze(input, { workers = 1, ...options } = {}) {
    const work = async (workspace) => {
      await ingest(workspace, pathsOf(input), options);
      return analyze(workspace);
    };
    return this.use(work, { workers });
  }

  /** Profiles rows or paths, or with neither what is stored, and returns the report. */
  async profile(input = [], { workers = 1, ...options } = {}) {
    return (await this.use((workspace) => profile(workspace, pathsOf(input), options), { workers })).report;
  }

  sql(query) {
    return this.use((workspace) => workspace.store.read({}, ({ db }) => db.all(query)));
  }

  /** Keeps the store open for "read" or "write" while `work` runs. */
  holdingStore(access, work) {
    return this.use((workspace) => workspace.store[access]({}, async () => work()));
  }

  /** Every cell of every table, and every byte of every file, as one text to search for leaks. */
  async everything() {
    const tables = await this.sql("SELECT table_name FROM duckdb_tables() WHERE database_name = 'store'");
    const selects = tables.map(({ table_name }) => `SELECT t::VARCHAR AS row FROM ${table_name} t`);
    const cells = (await this.sql(selects.join(" UNION ALL "))).map(({ row }) => row);
    const files = readdirSync(this.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return [...cells, ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"))].join("\n");
  }
}

/** A report without what differs from one generation to the next. */
export function stable(report) {
  const { report_id, generated_at, ...rest } = report;
  return { ...rest, summary: { ...rest.summary, generated_at: null, artifacts: null } };
}

/** Writes files, by their paths, into a new folder outside any project. */
export function inputFolder(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), Array.isArray(content) ? jsonl(content) : content);
  }
  return folder;
}

/** Waits for a command that `start` began. */
export async function finished(child) {
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}
