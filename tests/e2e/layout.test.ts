import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { describe, expect, test } from "vitest";
import { withAnalyzerTable } from "../../scripts/analyzer-table.js";
import { CORE_TABLES } from "../../src/sinks/store/schema.js";
import { REPO } from "../support/project.js";

const read = (path) => readFileSync(join(REPO, path), "utf8");
const foldersIn = (path) =>
  readdirSync(join(REPO, path), { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

/** Each file of src/ by its path without the extension, with what it imports: statically, as a type, or on use. */
const FILES = new Map(
  readdirSync(join(REPO, "src"), { recursive: true })
    .map((path) => String(path).replaceAll("\\", "/"))
    .filter((path) => /\.(tsx?|cts)$/.test(path))
    .map((path) => {
      const text = read(`src/${path}`);
      const names = [...text.matchAll(/(?:\bfrom |\bimport |\bimport\(\s*|\brequire\()"([^"]+)"/g)].map(
        ([, name]) => name,
      );
      const own = names.filter((name) => /^\..*js$/.test(name));
      const imports = own.map((name) => posix.join(posix.dirname(path), name).replace(/\.c?js$/, ""));
      return [path.replace(/\.\w+$/, ""), { text, imports }];
    }),
);

/** The table in the docs is the rule. A folder whose row names subfolders is ordered within, too. */
const TABLE = read("docs/architecture.md").split("## Folders")[1].split("\n## ")[0];
const LAYERS = [...TABLE.matchAll(/^\| `(\w+\/)` \|(.*)\|$/gm)].map(([, folder, job]) => ({
  folder,
  inner: [...job.matchAll(/`([\w-]+\/)`/g)].map(([, name]) => name),
}));
const ORDER = [
  ...LAYERS.flatMap(({ folder, inner }) => (inner.length > 0 ? inner.map((name) => folder + name) : [folder])),
  "index",
];
const rank = (file) => ORDER.findIndex((prefix) => file.startsWith(prefix));

/** The files outside a folder whose code matches. */
function offenders(folder, pattern) {
  const code = (text) => text.replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  return [...FILES].flatMap(([file, { text }]) => {
    const match = file.startsWith(folder) ? null : pattern.exec(code(text));
    return match ? [`${file}: ${match[0]}`] : [];
  });
}

describe("imports", () => {
  test("every file is in a folder that the docs list, and every import was followed", () => {
    expect([...FILES.keys()].filter((file) => rank(file) < 0)).toEqual([]);
    expect(foldersIn("src/stages").sort()).toEqual(["analyze", "decode", "normalize", "protect", "read"]);
    const imported = [...FILES.values()].flatMap(({ imports }) => imports);
    expect(imported.length).toBeGreaterThan(FILES.size);
    expect(imported.filter((file) => !FILES.has(file))).toEqual([]);
  });

  test("go one way, types included", () => {
    const upward = [...FILES].flatMap(([file, { imports }]) =>
      imports.filter((other) => rank(other) > rank(file)).map((other) => `${file} → ${other}`),
    );
    expect(upward).toEqual([]);
  });

  test("make no circle of files", () => {
    const [done, circles] = [new Set(), []];
    const visit = (file, path) => {
      if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" → "));
      else if (!done.has(file)) {
        for (const other of FILES.get(file).imports) visit(other, [...path, file]);
        done.add(file);
      }
    };
    for (const file of FILES.keys()) visit(file, []);
    expect(circles).toEqual([]);
  });

  test("the tests mirror the source, and never import the build", () => {
    const allowed = [...foldersIn("src"), "bench", "e2e", "support"];
    expect(foldersIn("tests").filter((folder) => !allowed.includes(folder))).toEqual([]);
    const tests = readdirSync(join(REPO, "tests"), { recursive: true }).filter((path) => path.endsWith(".ts"));
    expect(tests.filter((path) => /(from |import\()"[./]+\/dist\//.test(read(`tests/${path}`)))).toEqual([]);
  });
});

describe("boundaries", () => {
  const STORE = "sinks/store/";

  test("only the store names its internal tables", () => {
    const documented = ["imports", "reports", "context_costs"];
    const internal = CORE_TABLES.map(({ name }) => name).filter((name) => !documented.includes(name));
    expect(internal).toContain("imported_spans");
    expect(offenders(STORE, new RegExp(`\\b(FROM|JOIN) (${internal.join("|")})\\b`))).toEqual([]);
    expect(offenders(STORE, /\b(imported|counted)_(spans|traces|scores|runs|windows)\b/)).toEqual([]);
  });

  test("only the store writes SQL that changes anything", () => {
    const changes = /\b(INSERT INTO|DELETE FROM|UPDATE \w+ SET|CREATE (OR REPLACE )?(TEMP )?(TABLE|VIEW)|SET \w+ =)/;
    // The gallery's invented agents run SQL of their own.
    expect(offenders(STORE, changes).filter((found) => !found.startsWith("demo/"))).toEqual([]);
    expect(offenders(STORE, /\bstore\.(connection|file)\b|\{[^{}]*\bconnection\b[^{}]*\}: Store/)).toEqual([]);
  });

  test("only privacy/ makes safe text", () => {
    // Reading stored text back is no new text.
    const readers = ["model/packed-facts: as Digest"];
    expect(
      offenders("privacy/", /\bas (unknown as )?(SafeText|Digest|Terms|(Span|Trace|Score|Run|Body)Row)\b/),
    ).toEqual(readers);
  });

  test("no later stage tests where a span came from", () => {
    const named =
      /\bsource (===?|!==|<>) ["'](langfuse|langsmith|phoenix|otel|claude-code|codex|transcript|agent-replay)/;
    expect(offenders("stages/decode/", named)).toEqual([]);
  });

  test("one name means one thing", () => {
    const declared = [...FILES].flatMap(([file, { text }]) =>
      file.startsWith("demo/")
        ? []
        : [...text.matchAll(/^export (?:class|interface|type) (\w+)/gm)].map(([, name]) => name),
    );
    expect(declared.filter((name, index) => declared.indexOf(name) < index)).toEqual([]);
  });
});

describe("the docs", () => {
  test("list the analyzers as the registry has them; `npm run docs:analyzers` mends this", () => {
    const page = read("docs/configuration.md");
    expect(page).toContain("| `retry_loops` | A failing call repeated unchanged | `min_attempts: 2`");
    expect(withAnalyzerTable(page)).toBe(page);
  });

  test("name only source files that exist", () => {
    const named = [...read("docs/architecture.md").matchAll(/`(?:src\/)?((?:[\w-]+\/)+[\w-]+)\.ts`/g)].map(
      ([, path]) => path,
    );
    expect(named.length).toBeGreaterThan(10);
    const exists = (path) => [...FILES.keys()].some((file) => file.endsWith(path));
    expect(named.filter((path) => !exists(path))).toEqual([]);
  });
});
