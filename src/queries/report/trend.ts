import { formatMoney, type Money } from "../../model/money.js";
import type { Summary, Trend } from "../../model/report/report.js";
import { isoTime } from "../../model/time.js";
import { sumUsd } from "../../sinks/store/sql.js";
import type { Scope } from "../scope.js";

const MAX_PERIODS = 62;
const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const PERIOD_SECONDS = [MINUTE, 10 * MINUTE, HOUR, DAY, 7 * DAY, 28 * DAY];

interface Row {
  period: number;
  runs: number;
  spend: Money;
  waste: Money;
}

/** The shortest round period that does not give too many columns. */
function periodFor(seconds: number): number {
  const least = seconds / (MAX_PERIODS - 1);
  return PERIOD_SECONDS.find((period) => period >= least) ?? Math.ceil(least / DAY) * DAY;
}

export async function readTrend(scope: Scope, { first_seen, last_seen }: Summary): Promise<Trend> {
  if (first_seen === null || last_seen === null) return { period_seconds: DAY, periods: [] };
  const seconds = periodFor((Date.parse(last_seen) - Date.parse(first_seen)) / 1000);
  // A run's own total saves a pass over its spans, unless only one agent's part of it counts.
  const runs =
    scope.filter.agent === undefined
      ? scope.traces
      : `(SELECT trace_id, start_time FROM ${scope.traces})
         JOIN (SELECT trace_id, sum(cost_usd) AS cost_usd FROM ${scope.spans} GROUP BY trace_id) USING (trace_id)`;
  const rows = await scope.db.all<Row>(`
    SELECT floor(epoch(start_time) / ${seconds}) AS period, count(*) AS runs,
      ${sumUsd("cost_usd")} AS spend, ${sumUsd("claimed")} AS waste
    FROM ${runs} LEFT JOIN (SELECT trace_id, sum(amount_usd) AS claimed FROM ${scope.claims} GROUP BY trace_id) USING (trace_id)
    WHERE start_time IS NOT NULL GROUP BY period ORDER BY period`);
  const byPeriod = new Map(rows.map((row) => [row.period, row]));
  const [first, last] = [rows[0]?.period ?? 0, rows.at(-1)?.period ?? -1];
  return {
    period_seconds: seconds,
    periods: Array.from({ length: last - first + 1 }, (_, index) => {
      const { runs = 0, spend = 0n, waste = 0n } = byPeriod.get(first + index) ?? {};
      return {
        start: isoTime((first + index) * seconds * 1e6),
        trace_count: runs,
        spend_usd: formatMoney(spend),
        waste_usd: formatMoney(waste),
      };
    }),
  };
}
