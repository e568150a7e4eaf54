import type { Step } from "../../model/trace.js";

export function byTime(a: Step, b: Step): number {
  return a.start - b.start || a.end - b.end || (a.id < b.id ? -1 : 1);
}

/** Links spans, sorted by time, to their parents and lists them parents first. It never recurses. */
export function linkTree(steps: readonly Step[]): Step[] {
  const byId = new Map<string, Step>();
  for (const step of steps) byId.set(step.id, step);
  for (const step of steps) {
    step.parent = (step.parentId !== null && byId.get(step.parentId)) || null;
    step.parent?.children.push(step);
  }

  const topDown = steps.filter((step) => step.parent === null);
  let next = 0;
  const descend = (): void => {
    for (; next < topDown.length; next++) for (const child of (topDown[next] as Step).children) topDown.push(child);
  };
  descend();
  if (topDown.length === steps.length) return topDown;

  // What no root reaches hangs from a cycle. Each cycle is cut where a walk upwards first meets it again.
  const reached = new Set(topDown);
  for (const step of steps) {
    if (reached.has(step)) continue;
    const walked = new Set<Step>();
    let top = step;
    for (; !walked.has(top); top = top.parent as Step) walked.add(top);
    const siblings = (top.parent as Step).children;
    siblings.splice(siblings.indexOf(top), 1);
    top.parent = null;
    const first = topDown.push(top) - 1;
    descend();
    for (const found of topDown.slice(first)) reached.add(found);
  }
  return topDown;
}

/** An exception marks every span that it passes through, so an error is counted at the deepest. */
export function markFailures(topDown: readonly Step[]): void {
  let echoes: Set<Step | null> | undefined;
  for (let index = topDown.length - 1; index >= 0; index--) {
    const step = topDown[index] as Step;
    const { error } = step;
    const isEcho = echoes?.has(step) ?? false;
    if (error) step.failed = error.inOutput ? step.isTool || step.kind === "retrieval" : !isEcho && !error.controlFlow;
    if (isEcho || (error && !error.inOutput)) {
      echoes ??= new Set();
      echoes.add(step.parent);
    }
  }
}

export function descendants(step: Step): Step[] {
  const found = [...step.children];
  for (const below of found) for (const child of below.children) found.push(child);
  return found;
}
