import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { reportJsonSchema } from "../../scripts/report-schema.js";
import { demo, generateReport } from "../../src/index.js";
import { report as reportSchema } from "../../src/stages/report/schema/report.js";
import { Project, REPO, tempFolder } from "../support/project.js";
import { expectTotalsToAgree } from "../support/reports.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

describe("the gallery's report", () => {
  let gallery;
  beforeAll(async () => {
    gallery = await demo({ root: tempFolder(), gallery: true, workers: 1 });
  });

  it("has the same totals in every chart, with a filter too", async () => {
    expectTotalsToAgree(gallery.report);
    const { agent } = gallery.report.fixes[0];
    const { report } = await new Project().use((workspace) => generateReport(workspace, { agent }), {
      root: gallery.root,
      env: {},
    });
    expect(Number(report.flame.cost_usd)).toBeLessThan(Number(gallery.report.flame.cost_usd));
    expectTotalsToAgree(report);
  });

  it("has an example with a marked span for every fix", () => {
    const { fixes, examples } = gallery.report;
    const proven = examples.filter(({ spans }) => spans.some(({ marked }) => marked));
    expect(new Set(proven.map(({ fix_id }) => fix_id))).toEqual(new Set(fixes.map(({ fix_id }) => fix_id)));
  });

  it("follows the published schema, which describes every key", () => {
    const published = readJson(join(REPO, "docs/report.schema.json"));
    expect(published, "Run `node dist/scripts/report-docs.js`").toEqual(reportJsonSchema());
    const validator = z.fromJSONSchema(published);
    const written = readJson(gallery.files.json);
    expect(validator.safeParse(written).error).toBeUndefined();
    expect(validator.safeParse(readJson(join(REPO, "docs/demo-report/gallery.json"))).error).toBeUndefined();
    expect(validator.safeParse({ ...written, flame: { ...written.flame, cost_usd: 1 } }).success).toBe(false);
    expect(reportSchema.parse(written)).toEqual(written);
  });
});
