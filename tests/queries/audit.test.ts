import { expect, test } from "vitest";
import { Project } from "../support/project.js";
import { run } from "../support/run.js";

test("the audit finds missing parents and payloads, and gaps between export windows", async () => {
  const manifest = (from, to) => ({
    projectId: "p",
    files: [],
    window: { minTimestamp: `2026-03-14T${from}:00:00Z`, maxTimestamp: `2026-03-14T${to}:00:00Z` },
  });
  const rows = run({ id: "t" }, (r) => {
    r.model({ input: null, parent: "absent" });
    r.span({ id: "t-t", name: "stand-in", endTime: null, parent: null });
  });
  const { audit, summary } = await new Project().profile([
    ...rows,
    manifest("01", "02"),
    manifest("02", "03"),
    manifest("05", "06"),
  ]);
  expect(summary.span_count).toBe(2);
  expect(audit).toMatchObject({
    missing_parents: 1,
    missing_payloads: 1,
    window_gaps: [{ from: "2026-03-14T03:00:00.000Z", to: "2026-03-14T05:00:00.000Z" }],
  });
});
