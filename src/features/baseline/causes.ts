import type { Cause, Diff, DiffFrame, Pair, Shift, SpendPart } from "../../model/baseline/baseline.js";
import { getOrAdd } from "../../model/memo.js";
import { formatMoney, type Money, money, sumMoney } from "../../model/money.js";
import type { ContextSource } from "../../model/trace.js";
import { SOURCE_LABELS } from "../../sinks/words/report.js";
import { project, sum } from "./statistics.js";

// The change in cost per run, split among the parts of the spend. The splits add up to the whole change.

const MAX_CAUSES = 10;

/** A part's cost on one side, over as many runs as the later side has. */
interface Entry extends SpendPart {
  workflow: string;
  before: Money;
  after: Money;
}

type Key = (entry: Entry) => string | null;

function contextOf({ source, tool }: SpendPart): string {
  const label = SOURCE_LABELS[source as ContextSource] ?? source;
  return tool === null ? label : `${label}: ${tool}`;
}

const FLAME_LEVELS: readonly Key[] = [
  (entry) => entry.workflow,
  (entry) => entry.agent,
  (entry) => entry.call,
  contextOf,
];

export function shift(before: Money, after: Money): Shift {
  return { before_usd: formatMoney(before), after_usd: formatMoney(after), change_usd: formatMoney(after - before) };
}

export function largestChangeFirst(a: Shift, b: Shift): number {
  return Math.abs(Number(b.change_usd)) - Math.abs(Number(a.change_usd));
}

export function explainCost(pairs: readonly Pair[]): Pick<Diff, "causes" | "flame"> {
  const priced = pairs.filter(({ before, after }) => before.metrics.cost.base > 0 && after.metrics.cost.base > 0);
  const runs = BigInt(sum(priced, ({ after }) => after.metrics.cost.base) || 1);
  const entries = priced.flatMap(({ before, after }): Entry[] => [
    ...before.parts.map((part) => ({
      ...part,
      workflow: after.name,
      before: project(money(part.cost_usd), before.metrics.cost.base, after.metrics.cost.base),
      after: 0n,
    })),
    ...after.parts.map((part) => ({ ...part, workflow: after.name, before: 0n, after: money(part.cost_usd) })),
  ]);

  const toCause = (name: string, group: readonly Entry[]): Cause => ({
    name,
    ...shift(sumMoney(group.map(({ before }) => before)) / runs, sumMoney(group.map(({ after }) => after)) / runs),
  });
  const ranked = (key: Key): Cause[] =>
    groupBy(entries, key)
      .map(([name, group]) => toCause(name, group))
      .filter(({ change_usd }) => Number(change_usd) !== 0)
      .sort(largestChangeFirst)
      .slice(0, MAX_CAUSES);
  const toFrame = (name: string, group: readonly Entry[], depth: number): DiffFrame => ({
    ...toCause(name, group),
    children: groupBy(group, FLAME_LEVELS[depth] ?? (() => null))
      .map(([child, below]) => toFrame(child, below, depth + 1))
      .sort(largestChangeFirst),
  });
  return {
    causes: {
      overall: ranked((entry) => `${entry.agent} › ${contextOf(entry)}`),
      agent: ranked(({ agent }) => agent),
      tool: ranked(({ tool }) => tool),
      context: ranked((entry) => contextOf({ ...entry, tool: null })),
      model: ranked(({ model }) => model),
    },
    flame: toFrame("All runs", entries, 0),
  };
}

/** Leaves out the entries that have no key. */
function groupBy(entries: readonly Entry[], key: Key): [string, Entry[]][] {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    const name = key(entry);
    if (name !== null) getOrAdd(groups, name, () => []).push(entry);
  }
  return [...groups];
}
