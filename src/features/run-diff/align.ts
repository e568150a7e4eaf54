export type Aligned<T> = [a: T, b: T] | [a: T, b: null] | [a: null, b: T];

/** Long runs are aligned a window at a time, so that time and memory grow with their length and not its square. */
const WINDOW = 1000;

/**
 * Pairs two sequences in order, for the greatest total `likeness`. Items with a likeness of 0 are never paired, and
 * nothing may be more like an item than it is itself.
 */
export function align<T>(a: readonly T[], b: readonly T[], likeness: (a: T, b: T) => number): Aligned<T>[] {
  const pairs: Aligned<T>[] = [];
  let [doneA, doneB] = [0, 0];
  while (doneA < a.length || doneB < b.length) {
    const [left, right] = [a.slice(doneA, doneA + WINDOW), b.slice(doneB, doneB + WINDOW)];
    const isLast = doneA + left.length === a.length && doneB + right.length === b.length;
    const window = commonStart(left, right, likeness);
    const done = window.length;
    if (isLast || done < WINDOW / 2) window.push(...alignWhole(left.slice(done), right.slice(done), likeness));
    // The far end of a window was aligned without knowing what follows.
    for (const pair of isLast ? window : window.slice(0, WINDOW / 2)) {
      pairs.push(pair);
      if (pair[0] !== null) doneA++;
      if (pair[1] !== null) doneB++;
    }
  }
  return pairs;
}

/** The leading pairs whose items could have no better partner. A fork shares all up to its change with its parent. */
function commonStart<T>(a: readonly T[], b: readonly T[], likeness: (a: T, b: T) => number): Aligned<T>[] {
  const pairs: Aligned<T>[] = [];
  for (let i = 0; i < a.length && i < b.length; i++) {
    const [x, y] = [a[i] as T, b[i] as T];
    if (likeness(x, y) < Math.max(1, likeness(x, x), likeness(y, y))) break;
    pairs.push([x, y]);
  }
  return pairs;
}

function alignWhole<T>(a: readonly T[], b: readonly T[], likeness: (a: T, b: T) => number): Aligned<T>[] {
  const width = b.length + 1;
  const totals = new Uint32Array((a.length + 1) * width);
  const best = (i: number, j: number): number => totals[i * width + j] as number;
  const ifPaired = (i: number, j: number): number => {
    const score = likeness(a[i] as T, b[j] as T);
    return score > 0 ? score + best(i + 1, j + 1) : -1;
  };
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--)
      totals[i * width + j] = Math.max(ifPaired(i, j), best(i + 1, j), best(i, j + 1));
  }
  const pairs: Aligned<T>[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (i < a.length && j < b.length && ifPaired(i, j) === best(i, j)) pairs.push([a[i++] as T, b[j++] as T]);
    else if (j === b.length || (i < a.length && best(i + 1, j) === best(i, j))) pairs.push([a[i++] as T, null]);
    else pairs.push([null, b[j++] as T]);
  }
  return pairs;
}
