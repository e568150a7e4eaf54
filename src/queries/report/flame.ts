import { getOrAdd } from "../../model/memo.js";
import { formatMoney, sumMoney } from "../../model/money.js";
import type { FlameFrame } from "../../model/report/report.js";
import type { Stack } from "../../model/report/stack.js";
import type { Scope } from "../scope.js";
import { OTHER, readStacks, type StackLimits } from "./stacks.js";

/** With an `(other)` under each parent, these keep the graph under 3,000 frames. */
const LIMITS: StackLimits = { workflow: 40, agent: 100, call: 300, source: 900 };
const MAX_FIX_IDS = 5;

function heaviestFirst(a: FlameFrame, b: FlameFrame): number {
  return (
    Number(a.name === OTHER) - Number(b.name === OTHER) ||
    Number(b.cost_usd) - Number(a.cost_usd) ||
    b.tokens - a.tokens ||
    (b.time_ms ?? 0) - (a.time_ms ?? 0)
  );
}

function timeOf(stacks: readonly Stack[]): number | null {
  if (stacks.length > 0 && stacks.every(({ micros }) => micros === null)) return null;
  return stacks.reduce((sum, { micros }) => sum + (micros ?? 0), 0) / 1000;
}

function toFrame(name: string, stacks: readonly Stack[], depth: number): FlameFrame {
  const below = new Map<string, Stack[]>();
  const own: Stack[] = [];
  for (const stack of stacks) {
    const child = stack.path[depth];
    (child === undefined ? own : getOrAdd(below, child, () => [])).push(stack);
  }
  return {
    name,
    cost_usd: formatMoney(sumMoney(stacks.map(({ cost }) => cost))),
    waste_usd: formatMoney(sumMoney(stacks.map(({ waste }) => waste))),
    tokens: stacks.reduce((sum, { tokens }) => sum + tokens, 0),
    time_ms: timeOf(stacks),
    fix_ids: own.flatMap(({ fix_ids }) => fix_ids).slice(0, MAX_FIX_IDS),
    children: [...below].map(([child, group]) => toFrame(child, group, depth + 1)).sort(heaviestFirst),
  };
}

export async function readFlame(scope: Scope): Promise<FlameFrame> {
  return toFrame("All runs", await readStacks(scope, LIMITS), 0);
}
