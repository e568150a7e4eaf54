export interface Turn {
  /** Lets others who share begin, without giving the turn up. */
  share(): void;
  end(): void;
}

interface Waiter {
  isAlone: boolean;
  begin(): void;
}

/** Takes calls in order of arrival. Any number may share a turn; one that must be alone waits for those before it. */
export class Turns {
  private readonly waiting: Waiter[] = [];
  private holders = 0;
  private isHeldAlone = false;

  get isIdle(): boolean {
    return this.holders === 0;
  }

  take(mode: "shared" | "alone", signal?: AbortSignal): Promise<Turn> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const giveUp = (): void => {
        this.waiting.splice(this.waiting.indexOf(waiter), 1);
        reject(signal?.reason);
        this.advance();
      };
      const waiter: Waiter = {
        isAlone: mode === "alone",
        begin: () => {
          signal?.removeEventListener("abort", giveUp);
          resolve({ share: () => this.release(0), end: () => this.release(1) });
        },
      };
      signal?.addEventListener("abort", giveUp);
      this.waiting.push(waiter);
      this.advance();
    });
  }

  private release(holders: number): void {
    this.holders -= holders;
    this.isHeldAlone = false;
    this.advance();
  }

  private advance(): void {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      if (this.isHeldAlone || (next.isAlone && this.holders > 0)) return;
      this.waiting.shift();
      this.holders++;
      this.isHeldAlone = next.isAlone;
      next.begin();
    }
  }
}
