import { expect, test } from "vitest";
import { spendOf } from "../../support/spend.js";

test("spend is counted once", async () => {
  const carrying = (r, cost, usageDetails = { input: 200, output: 20 }) =>
    Object.assign(r.rows[0], { costDetails: { total: cost }, usageDetails });
  const { spend, report } = await spendOf({
    agentRepeatsItsChildren: (r) => [carrying(r, 3), r.model({ cost: 1 }), r.model({ cost: 2 })],
    modelWrapsModel: (r) => r.model({ cost: 1, parent: r.model({ cost: 5 }) }),
    modelUnderItsTool: (r) => r.model({ cost: 1, parent: r.tool("ask", {}, { parent: r.model({ cost: 5 }) }) }),
    toolFeeUnderAgent: (r) => [carrying(r, 4), r.tool("search", {}, { cost: 0.5 })],
    feeAboveModel: (r) => r.model({ cost: 1, parent: r.tool("ask", {}, { cost: 0.5 }) }),
    agentSumsFees: (r) => [carrying(r, 0.5, {}), r.tool("search", {}, { cost: 0.5 })],
    agentAloneHasCost: (r) => [carrying(r, 6), r.model(), r.model({ model: "unknown" })],
    embeddingUnderAgent: (r) => [
      carrying(r, 2),
      r.span({ type: "EMBEDDING", name: "embed", usageDetails: { input: 9 }, cost: 0.25 }),
    ],
  });
  expect(spend).toEqual({
    agentRepeatsItsChildren: 3,
    modelWrapsModel: 1,
    modelUnderItsTool: 6,
    toolFeeUnderAgent: 4.5,
    feeAboveModel: 1.5,
    agentSumsFees: 0.5,
    agentAloneHasCost: 6,
    embeddingUnderAgent: 2.25,
  });
  expect(report.audit).toMatchObject({ left_out: { cost_usd: "8.500000000" }, source_total_cost_usd: "33.250000000" });
  expect(report.summary.total_cost_usd).toBe("24.750000000");
});
