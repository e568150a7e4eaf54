import type { Baseline, FixChange, FixTotal, Pair, Sample, Workflow } from "../../model/baseline/baseline.js";
import { formatMoney, money, sumMoney, toDollars } from "../../model/money.js";
import { analyzerOfKind } from "../../stages/analyze/registry.js";
import { largestChangeFirst, shift } from "./causes.js";
import { type Estimate, estimate, proportion, sum } from "./statistics.js";

const STATUSES: readonly FixChange["status"][] = ["new", "worse", "gone", "better", "same"];

/** A diff tests many fixes at once, and at 95% one in twenty would move by chance. This is about three standard errors. */
const MARGINS_TO_MOVE = 1.5;

function hasClearlyMoved(found: Estimate | null): boolean {
  return !!found?.significant && Math.abs(toDollars(found.after - found.before)) > MARGINS_TO_MOVE * found.margin;
}

const keyOf = ({ kind, agent, subject }: FixTotal): string => JSON.stringify([kind, agent, subject]);

interface Sides {
  before: Baseline;
  after: Baseline;
  pairs: readonly Pair[];
  /** Workflows that only the later side has. */
  added: readonly Workflow[];
}

/** Covers the kinds that both sides looked for. A fix does not count as gone because its workflow did not run. */
export function compareFixes({ before, after, pairs, added }: Sides, minRuns: number): FixChange[] {
  const keyed = (workflows: readonly Workflow[]): Map<string, FixTotal> =>
    new Map(workflows.flatMap(({ fixes }) => fixes.map((fix) => [keyOf(fix), fix] as const)));
  const compared = keyed([...pairs.map((pair) => pair.before), ...pairs.map((pair) => pair.after)]);
  const known = keyed(before.workflows);
  const withAdded = [...pairs, ...added.map((workflow) => ({ before: { ...workflow, fixes: [] }, after: workflow }))];
  const changes = [
    ...[...compared.values()].map((fix) => compareFix(fix, pairs, minRuns)),
    ...[...keyed(added)]
      .filter(([key]) => !compared.has(key) && !known.has(key))
      .map(([, fix]) => compareFix(fix, withAdded, minRuns)),
  ];
  for (const change of changes) {
    if (change.status === "new" ? before.fixes_omitted : change.status === "gone" && after.fixes_omitted)
      change.certain = false;
  }
  return changes
    .filter(({ kind }) => [before, after].every(({ settings }) => analyzerOfKind(kind).kind in settings.analyzers))
    .sort(
      (a, b) =>
        STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) ||
        Number(a.basis === "assumed") - Number(b.basis === "assumed") ||
        largestChangeFirst(a, b) ||
        b.after_runs + b.before_runs - a.after_runs - a.before_runs,
    );
}

function compareFix(fix: FixTotal, pairs: readonly Pair[], minRuns: number): FixChange {
  const { kind, agent, subject, fix_id, basis, potential } = fix;
  const rowsOf = ({ fixes }: Workflow): FixTotal[] =>
    fixes.filter((other) => other.kind === kind && other.agent === agent && other.subject === subject);
  const affected = (workflow: Workflow): number => sum(rowsOf(workflow), ({ runs }) => runs);
  const dollars = (workflow: Workflow): Sample => {
    const { runs } = workflow.metrics.cost;
    const total = formatMoney(sumMoney(rowsOf(workflow).map(({ usd }) => money(usd))));
    const squares = sum(rowsOf(workflow), (row) => row.squares);
    return { runs, total, base: runs, spread: Math.max(0, squares - Number(total) ** 2 / (runs || 1)) };
  };
  const both = (sample: (workflow: Workflow) => Sample): [Sample, Sample][] =>
    pairs.map(({ before, after }) => [sample(before), sample(after)]);

  const rate = estimate(
    both((workflow) => proportion(affected(workflow), workflow.runs)),
    true,
  ) as Estimate;
  const cost = estimate(both(dollars));
  const telling = rate.runs >= minRuns ? [cost, rate].find(hasClearlyMoved) : undefined;
  const [before_runs, after_runs] = [
    sum(pairs, ({ before }) => affected(before)),
    sum(pairs, ({ after }) => affected(after)),
  ];
  const direction = !telling ? "same" : telling.after > telling.before ? "worse" : "better";
  const status = before_runs === 0 ? "new" : after_runs === 0 ? "gone" : direction;
  return {
    status,
    // That a fix is missing from one side is a matter of how often it occurs, whatever it costs.
    certain: status === direction ? telling !== undefined : rate.runs >= minRuns && rate.significant,
    kind,
    agent,
    subject,
    fix_id,
    basis,
    potential,
    before_runs,
    after_runs,
    ...shift(cost?.before ?? 0n, cost?.after ?? 0n),
    total_change_usd: formatMoney(cost?.total ?? 0n),
  };
}
