import { expect, test } from "vitest";
import { analyze, whatIf } from "../../src/index.js";
import { Project } from "../support/project.js";
import { prose, run } from "../support/run.js";

test("what-if saves what the analyzer finds at that cap, in the runs chosen, whatever is stored", async () => {
  const project = new Project({ analyzers: { oversized_results: { min_tokens: 3000, cap_tokens: 1000 } } });
  const rows = [100, 600, 4000].flatMap((tokens, index) =>
    run({ at: index * 86_400 }, (trace) => {
      const input = [
        { role: "user", content: "Find it" },
        { role: "tool", tool_call_id: "call", content: prose("result", tokens) },
      ];
      trace.model({ input, usage: { input: tokens + 5, output: 10 } });
    }),
  );
  await project.analyze(rows);
  await project.use(async (workspace) => {
    const saving = async (filter) =>
      (await whatIf(workspace, { capToolResults: 500, ...filter })).scenarios[0].saving_usd;
    const [all, early] = [await saving({}), await saving({ until: "2026-11-04" })];
    const found = await analyze(workspace, { oversized_results: { min_tokens: 500, cap_tokens: 500 } });
    expect(found).toMatchObject({ issue_count: 2, potential_savings_usd: all });
    expect(await saving({ until: "2026-11-04" })).toBe(early);
    expect(Number(early)).toBeGreaterThan(0);
  });
});
