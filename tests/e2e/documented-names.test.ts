import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Project, REPO } from "../support/project.js";

// Every name that the first release showed in its docs and its help. A later version may add to them.

const names = JSON.parse(readFileSync(join(REPO, "fixtures/agentprof/format-1/documented-names.json"), "utf8"));

describe.concurrent("commands", () => {
  const project = new Project();
  const helps = new Map();

  async function readHelp(words) {
    const child = project.start([...words, "--help"]);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    if (status !== 0) throw new Error(`agentprof ${words.join(" ")} --help exited with ${status}: ${stderr}`);
    return stdout;
  }

  function helpOf(words) {
    const key = words.join(" ");
    if (!helps.has(key)) helps.set(key, readHelp(words));
    return helps.get(key);
  }

  /** Each flag that a help page defines, with the words of its entry. A mention in an example does not count. */
  function flagsIn(help) {
    const entries = help.replace(/^Examples:[\s\S]*/m, "").split(/\n(?= {2,6}-)|\n\n/);
    return Object.fromEntries(
      entries.flatMap((entry) => {
        const flags = /^ {2,6}((?:--?[\w-]+(?:, )?)+)/.exec(entry)?.[1].split(", ") ?? [];
        return flags.map((flag) => [flag, entry.match(/[\w-]+/g)]);
      }),
    );
  }

  test.each(Object.keys(names.commands))("%s", async (command) => {
    const { flags, choices = {}, aliases = [] } = names.commands[command];
    const words = command.split(" ");
    const parent = words.slice(0, -1);
    const help = await helpOf(words);
    // An unknown command gets the help of its parent, and no error.
    expect(help).not.toBe(await helpOf(parent));
    for (const alias of aliases) expect(await helpOf([...parent, alias]), alias).toBe(help);

    // `completion` prints its script in place of help.
    const general = command === "completion" ? [] : names.general_flags;
    const defined = flagsIn(help);
    expect([...general, ...flags].filter((flag) => !defined[flag])).toEqual([]);
    for (const [flag, values] of Object.entries(choices)) {
      expect(defined[flag], flag).toEqual(expect.arrayContaining(values));
    }
  });
});

describe("config", () => {
  test("init writes the same defaults", () => {
    const project = new Project();
    project.json(["init"]);
    expect(parse(readFileSync(join(project.root, "agentprof.yml"), "utf8"))).toMatchObject(names.config.defaults);
  });

  test.each(Object.keys(names.config))("every key in %s is accepted", (part) => {
    expect(new Project(names.config[part]).run(["baseline", "list"])).toMatchObject({ status: 0 });
  });

  test("an unknown key is refused by the same command", () => {
    const { status, stderr } = new Project({ privacy: { no_such_key: true } }).run(["baseline", "list"]);
    expect(status).toBe(2);
    expect(stderr).toContain("no_such_key");
  });
});

test.each(Object.keys(names.exports))("the exports of %s", (specifier) => {
  const { functions, values, methods } = names.exports[specifier];
  const script = `
    const types = {};
    for (const [name, value] of Object.entries(await import("${specifier}"))) types[name] = typeof value;
    for (const [name, members] of Object.entries(${JSON.stringify(methods)})) {
      const { prototype } = (await import("${specifier}"))[name];
      for (const member of members) types[name + "." + member] = typeof prototype[member];
    }
    console.log(JSON.stringify(types));`;
  const types = JSON.parse(
    execFileSync(process.execPath, ["--input-type=module", "--eval", script], { cwd: REPO, encoding: "utf8" }),
  );
  const members = Object.entries(methods).flatMap(([name, list]) => list.map((member) => `${name}.${member}`));
  expect([...functions, ...members].filter((name) => types[name] !== "function")).toEqual([]);
  expect(values.filter((name) => !types[name])).toEqual([]);
});

test("every table answers with its columns", () => {
  const project = new Project();
  project.json(["init"]);
  const counts = Object.entries(names.tables).map(
    ([table, columns]) =>
      `(SELECT count(*) FROM (SELECT ${columns.map((column) => `t.${column}`).join(", ")} FROM ${table} t)) AS ${table}`,
  );
  const empty = Object.fromEntries(Object.keys(names.tables).map((table) => [table, 0]));
  expect(project.json(["sql", `SELECT ${counts.join(", ")}`])).toEqual([empty]);
});
