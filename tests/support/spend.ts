import { formatMoney } from "../../src/model/money.js";
import { Project } from "./project.js";
import { run } from "./run.js";

export async function spendOf(traces, config = undefined) {
  const project = new Project(config);
  const report = await project.profile(Object.entries(traces).flatMap(([id, steps]) => run({ id }, steps)));
  const rows = await project.sql("SELECT trace_id, cost_usd FROM normalized_traces");
  return {
    report,
    spend: Object.fromEntries(
      rows.map(({ trace_id, cost_usd }) => [trace_id, cost_usd === null ? null : Number(formatMoney(cost_usd))]),
    ),
  };
}
