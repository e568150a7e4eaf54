import { expect, test } from "vitest";
import { money } from "../../../src/model/money.js";
import { Project } from "../../support/project.js";
import { run } from "../../support/run.js";

test("of several copies the latest wins, then one that ended, and gaps are filled, in any order", async () => {
  const [root, call] = run({ id: "t" }, (r) => r.model({ cost: 1 }));
  const copies = [
    { ...call, updatedAt: "2026-11-02T10:00:00Z", costDetails: { total: 9 }, promptName: "only here" },
    { ...call, updatedAt: "2026-11-02T11:00:00Z", costDetails: { total: 2 }, endTime: null },
    { ...call, updatedAt: "2026-11-02T11:00:00Z", input: null },
  ];
  for (const rows of [copies, copies.toReversed()]) {
    const project = new Project();
    await project.analyze([root, ...rows]);
    const spans = await project.sql(
      "SELECT cost_usd, prompt_name, has_input, copies FROM normalized_spans WHERE kind = 'model'",
    );
    expect(spans).toEqual([{ cost_usd: money(1), prompt_name: "only here", has_input: true, copies: 3 }]);
  }
});
