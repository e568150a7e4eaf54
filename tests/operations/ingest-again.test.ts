import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { profile } from "../../src/index.js";
import { inputFile, jsonl, Project, stable } from "../support/project.js";
import { costing, run } from "../support/run.js";

describe("reading again", () => {
  test("a growing folder costs only its new files", async () => {
    const folder = dirname(inputFile(costing("a", 1), "a.jsonl"));
    const project = new Project();
    await project.analyze(folder);
    writeFileSync(join(folder, "b.jsonl"), jsonl(costing("b", 2)));
    const { ingest, report } = await project.call(profile, [folder]);
    expect(ingest).toMatchObject({ file_count: 1, unchanged_file_count: 1, span_count: 2 });
    expect(report.summary.total_cost_usd).toBe("3.000000000");
  });

  test("a file that was touched, or piped twice, changes nothing", async () => {
    const file = inputFile(costing("a", 1));
    const project = new Project();
    const first = stable(await project.profile(file));
    utimesSync(file, 1, 1);
    expect(stable(await project.profile(file))).toEqual(first);

    const piped = new Project();
    for (const _ of [1, 2]) expect(piped.json(["ingest", "-"], { input: readFileSync(file) }).span_count).toBe(2);
    expect(stable(await piped.profile(inputFile("")))).toEqual(first);
  });

  test("a rewritten file replaces the spans that it still has, and keeps those that it has lost", async () => {
    const file = inputFile([...costing("kept", 1), ...costing("edited", 2)]);
    const project = new Project();
    await project.analyze(file);
    writeFileSync(file, jsonl([...costing("edited", 0.5), ...costing("new", 4)]));
    expect(await project.profile(file)).toMatchObject({
      summary: { total_cost_usd: "5.500000000" },
      audit: { duplicates_dropped: 0 },
    });
    writeFileSync(file, "");
    expect((await project.profile(file)).summary.total_cost_usd).toBe("5.500000000");
  });

  test("a changed privacy config is not skipped, and what it hides is gone from the file", async () => {
    const file = inputFile(costing("a", 1, { input: "the PROJECT-ORION plan", name: "PROJECT-ORION" }));
    const project = new Project({ privacy: { store_raw_io: true } });
    await project.analyze(file);
    expect(await project.everything()).toContain("ORION");

    project.configure({ privacy: { redact: { custom_patterns: [{ name: "project", regex: "PROJECT-O[A-Z]+" }] } } });
    expect(await project.call(profile, [file])).toMatchObject({
      ingest: { file_count: 1 },
      report: { summary: { span_count: 2 } },
    });
    expect(await project.everything()).not.toContain("ORION");
  });

  test("--keep-bodies is not skipped, and stores each distinct message once, redacted", async () => {
    const [system, ask] = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "I am canary@example.org" },
    ];
    const file = inputFile(
      run({}, (r) => [[system], [system, ask], [system, ask]].map((input) => r.model({ input, output: null }))),
    );
    const project = new Project();
    await project.ingest(file);
    expect(project.json(["ingest", file, "--keep-bodies"]).file_count).toBe(1);
    const bodies = await project.sql("SELECT body FROM bodies ORDER BY body");
    expect(bodies.map(({ body }) => JSON.parse(body))).toEqual([[], system, { ...ask, content: "I am [EMAIL]" }]);
  });
});
