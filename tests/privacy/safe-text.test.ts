import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IMPORTED_TABLES } from "../../src/sinks/store/imported/tables.js";
import { REPO, tempFolder } from "../support/project.js";

const ROW_TYPES = {
  imported_spans: "SpanRow",
  imported_traces: "TraceRow",
  imported_scores: "ScoreRow",
  imported_windows: "WindowRow",
  imported_runs: "RunRow",
};

const LEAKS = [
  ...IMPORTED_TABLES.flatMap(({ name, columns }) =>
    columns
      .filter(({ type }) => type === "text" || type === "prose")
      .map((column) => `({} as rows.${ROW_TYPES[name]}).${column.name} = raw;`),
  ),
  "({} as rows.BodyRow).body = raw;",
  "row.input_preview = scrubber.label(raw) + raw;",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is source text for the compiler
  "row.input_preview = safe`[${raw}]`;",
  "row.input_facts = safeJson({ missing: [raw] });",
  "row.input_facts = JSON.stringify(facts);",
  "facts.callId = raw;",
];

const SOUND = [
  "row.input_preview = scrubber.preview(raw);",
  "row.input_hash = hasher.digest(raw);",
  "row.input_facts = safeJson({ effect: facts.effect, allowed: [scrubber.label(raw)] });",
];

test("a raw string in any text column of an imported row does not compile, and protected text does", () => {
  const from = (path) => JSON.stringify(join(REPO, "src", path));
  const head = [
    `import type * as rows from ${from("model/imported-rows.js")};`,
    `import type { InputFacts } from ${from("model/facts.js")};`,
    `import { safe, safeJson } from ${from("privacy/compose.js")};`,
    `import type { Hasher } from ${from("privacy/hasher.js")};`,
    `import type { Scrubber } from ${from("privacy/scrubber.js")};`,
    "declare const raw: string, row: rows.SpanRow, facts: InputFacts, scrubber: Scrubber, hasher: Hasher;",
  ];
  const lines = [...head, ...SOUND, ...LEAKS];
  const folder = tempFolder();
  writeFileSync(join(folder, "leaks.mts"), lines.join("\n"));
  const compilerOptions = { noEmit: true, rootDir: "/", typeRoots: [join(REPO, "node_modules/@types")] };
  const config = { extends: join(REPO, "tsconfig.json"), compilerOptions, include: ["leaks.mts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));

  const tsc = join(REPO, "node_modules/typescript/bin/tsc");
  const { stdout } = spawnSync(process.execPath, [tsc, "--pretty", "false"], { cwd: folder, encoding: "utf8" });
  const errors = [...stdout.matchAll(/^(\S+)\((\d+),\d+\): error TS(\d+)/gm)];
  expect(errors.map(([, file, line]) => (file === "leaks.mts" ? lines[Number(line) - 1] : file))).toEqual(LEAKS);
  // Each is a mismatch of types, and not a misspelt name.
  expect(errors.map(([, , , code]) => code).filter((code) => !["2322", "2345"].includes(code))).toEqual([]);
  expect(LEAKS.length).toBeGreaterThan(40);
});
