import { beforeAll, describe, expect, test } from "vitest";
import { formatMoney } from "../../src/model/money.js";
import { Project } from "./project.js";
import { run } from "./run.js";

/** Profiles named traces together, and tests each for the dollars, taken alone, of its issues of one kind. */
export function cases(kind, table, config = undefined) {
  describe(kind, () => {
    let issues = [];
    beforeAll(async () => {
      const project = new Project(config);
      const rows = table.flatMap(([id, steps, , options], index) => run({ id, at: index * 10_000, ...options }, steps));
      await project.analyze(rows);
      issues = await project.sql(
        `SELECT trace_id, wasted_cost_usd + potential_savings_usd AS usd FROM issues WHERE kind = '${kind}' ORDER BY usd`,
      );
    });
    test.each(table)("%s", (id, _, dollars) => {
      expect(issues.filter(({ trace_id }) => trace_id === id).map(({ usd }) => Number(formatMoney(usd)))).toEqual(
        dollars,
      );
    });
  });
}

export const fail = (r, input = { id: 1 }, fields = {}) =>
  r.tool("get_order", input, { error: "no region", cost: 1, ...fields });

export const agent = (r, name, parent = r.rootId) => r.span({ type: "AGENT", name, parent, seconds: 0 });
