/** The first index below `length` that passes a test which, once passed, stays passed. `length` if none does. */
export function firstIndex(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Amounts at rising indexes, summed over any range by binary search: with 5 at 1 and 7 at 4, `between(2, 9)` is 7. */
export class RunningSums {
  private readonly indexes: number[] = [];
  private readonly sums = [0];

  add(index: number, amount: number): void {
    this.sums.push((this.sums[this.indexes.length] as number) + amount);
    this.indexes.push(index);
  }

  /** `to` is left out. */
  between(from: number, to: number): number {
    return this.before(to) - this.before(from);
  }

  private before(index: number): number {
    const { indexes } = this;
    return this.sums[firstIndex(indexes.length, (at) => (indexes[at] as number) >= index)] as number;
  }
}
