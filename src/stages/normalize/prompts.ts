import type { Segment } from "../../model/facts.js";
import type { JoinedPrompt, SegmentList, Step } from "../../model/trace.js";

let lastGroup = { agent: "", name: "", model: null as string | null, key: "\n\nnull" };

/** Calls in a row are mostly of one group, and a map need not hash a key that it has seen. */
export function callGroup({ agent, name, model }: Step): string {
  if (agent !== lastGroup.agent || name !== lastGroup.name || model !== lastGroup.model)
    lastGroup = { agent, name, model, key: `${agent}\n${name}\n${model}` };
  return lastGroup.key;
}

export function sameSegment(a: Segment | undefined, b: Segment | undefined): boolean {
  return a !== undefined && b !== undefined && a.digest === b.digest && a.digest !== "";
}

/**
 * Gives each call its whole prompt. A copy for each would be quadratic, so calls that extend one another share a list:
 * the prompts [a], [a, b, c] and [a, b, c, d, e] are the lengths 1, 3 and 5 of one list. A log says which call a prompt
 * continues. An export repeats the prompt, which is then compared with the last one of its group.
 */
export function joinPrompts(steps: readonly Step[]): void {
  const byId = new Map<string, JoinedPrompt>();
  const latest = new Map<string, JoinedPrompt>();
  const hasContinuations = steps.some((step) => step.input.continues !== undefined);
  for (const step of steps) {
    const { continues, prompt: segments, blocks } = step.input;
    if (!segments) continue;
    const group = callGroup(step);
    const continued = continues === undefined ? undefined : byId.get(continues);
    const last = latest.get(group);
    if (continued) step.prompt = extend(continued, segments, continued.blocks);
    else if (last && countShared(last.list.segments, segments, last.length) === last.length)
      step.prompt = extend(last, segments.slice(last.length), blocks);
    else step.prompt = extend({ list: { segments: [], bytes: [0] }, length: 0, blocks }, segments, blocks);
    latest.set(group, step.prompt);
    if (hasContinuations) byId.set(step.id, step.prompt);
  }
}

function extend(earlier: JoinedPrompt, added: readonly Segment[], blocks: JoinedPrompt["blocks"]): JoinedPrompt {
  const isBranch = earlier.list.segments.length > earlier.length;
  const list: SegmentList = isBranch
    ? { segments: segmentsOf(earlier), bytes: earlier.list.bytes.slice(0, earlier.length + 1) }
    : earlier.list;
  for (const segment of added) {
    list.bytes.push((list.bytes[list.segments.length] as number) + segment.size);
    list.segments.push(segment);
  }
  return { list, length: list.segments.length, blocks };
}

/** A copy, so ask only for what is new where every call of a conversation does so. */
export function segmentsOf({ list, length }: JoinedPrompt, from = 0): Segment[] {
  return list.segments.slice(from, length);
}

/** How many leading segments two prompts have in common. */
export function sharedLength(a: JoinedPrompt, b: JoinedPrompt): number {
  const most = Math.min(a.length, b.length);
  return a.list === b.list ? most : countShared(a.list.segments, b.list.segments, most);
}

function countShared(a: readonly Segment[], b: readonly Segment[], most: number): number {
  let shared = 0;
  while (shared < most && sameSegment(a[shared], b[shared])) shared++;
  return shared;
}
