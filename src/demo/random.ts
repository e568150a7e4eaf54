/** A seeded source of numbers, ids and words (mulberry32), so that generated data is the same on every machine. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  /** Uniform in [0, 1). */
  next(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), 1 | this.#state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  int(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(items: ArrayLike<T>): T {
    return items[this.int(0, items.length - 1)] as T;
  }

  hex(digits: number): string {
    let text = "";
    while (text.length < digits) text += (this.int(0, 2 ** 32 - 1) + 2 ** 32).toString(16).slice(1);
    return text.slice(0, digits);
  }

  shuffled<T>(items: Iterable<T>): T[] {
    const result = [...items];
    for (let last = result.length - 1; last > 0; last--) {
      const other = this.int(0, last);
      [result[last], result[other]] = [result[other] as T, result[last] as T];
    }
    return result;
  }

  /** Lines of words that favour the start of the vocabulary, so that the text compresses about as well as prose. */
  words(vocabulary: readonly string[], count: number): string {
    let text = "";
    for (let index = 0; index < count; index++) {
      text += vocabulary[Math.floor(this.next() ** 3 * vocabulary.length)] + (index % 14 === 13 ? ".\n" : " ");
    }
    return text;
  }
}
