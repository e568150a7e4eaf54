import type { CallMatcher } from "./matcher.js";
import type { PlannedStep } from "./plan.js";

/** A concurrent branch may be this late before the agent is taken to have left the recording. */
const PATIENCE_MS = 30_000;

/**
 * The recorded steps, handed out in their recorded order. Served calls return at once, so concurrent branches arrive
 * in another order than they did: an early call waits for those that started before it.
 */
export class Script {
  private readonly taken = new Set<number>();
  private readonly waiting = new Map<number, (() => void)[]>();
  private readonly forkIndex: number;
  private due = 0;
  private watchdog: NodeJS.Timeout | undefined;
  private early: CallMatcher | undefined;

  /** `diverged` is told of a call that can never have its turn. */
  constructor(
    private readonly steps: readonly PlannedStep[],
    private readonly isPatched: boolean,
    private readonly diverged: (call: CallMatcher, due: PlannedStep | undefined) => never,
  ) {
    const index = steps.findIndex(({ role }) => role === "fork");
    this.forkIndex = index < 0 ? Number.POSITIVE_INFINITY : index;
    process.on("beforeExit", () => this.giveUp());
  }

  get isPastFork(): boolean {
    return this.due > this.forkIndex;
  }

  /** The step that the call stands for, and a promise if it must wait. Past the fork point there is no step. */
  take(call: CallMatcher): { planned: PlannedStep | undefined; turn: Promise<void> | undefined } {
    const index = Math.min(this.find(call), this.forkIndex + 1);
    const planned = index <= this.forkIndex ? this.steps[index] : undefined;
    if (planned) this.taken.add(index);
    if (index > this.due) {
      this.early ??= call;
      this.watchdog ??= setTimeout(() => this.giveUp(), PATIENCE_MS).unref();
      const turn = new Promise<void>((resolve) =>
        this.waiting.set(index, [...(this.waiting.get(index) ?? []), resolve]),
      );
      return { planned, turn };
    }
    this.advance();
    return { planned, turn: undefined };
  }

  private find(call: CallMatcher): number {
    const { steps, due, forkIndex } = this;
    // With nothing to patch, whatever the agent does at the fork point is its new course.
    if (due === forkIndex && !this.isPatched) return due;
    for (let index = due; index < steps.length; index++) {
      if (!this.taken.has(index) && call.matches((steps[index] as PlannedStep).step)) return index;
    }
    const planned = steps[due];
    return due === forkIndex && planned && call.resembles(planned.step) ? due : this.diverged(call, planned);
  }

  private advance(): void {
    while (this.taken.delete(this.due)) {
      this.due++;
      for (const release of this.waiting.get(this.due) ?? []) release();
      this.waiting.delete(this.due);
    }
    this.watchdog?.refresh();
    if (this.waiting.size > 0) return;
    clearTimeout(this.watchdog);
    this.watchdog = this.early = undefined;
  }

  private giveUp(): void {
    if (this.early) this.diverged(this.early, this.steps[this.due]);
  }
}
