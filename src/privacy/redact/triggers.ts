// Tells in one pass which groups of short strings occur in a text, with an Aho-Corasick automaton. Its time does not
// grow with the number of strings, and one RegExp with the same alternatives takes ten times as long.
//
// Case is ignored, all digits are alike, and only the low byte of a character is read. So it may report a string that
// is not there, but never misses one.

/** A state is a row of 128 cells, and is named by the offset of its row. */
const ROW = 128;
/** One bit each, less the sign bit. */
const MOST_GROUPS = 31;
const chunk = Buffer.alloc(4096);

export class TriggerSearch {
  readonly #next: Int32Array;
  readonly #groupsEndingAt: Int32Array;
  readonly #longest: number;

  constructor(groups: readonly (readonly string[])[]) {
    if (groups.length > MOST_GROUPS) throw new RangeError("Too many groups of redaction triggers for a 32-bit mask");
    const groupsOf = new Map<string, number>();
    groups.forEach((strings, group) => {
      for (const string of strings) groupsOf.set(string, (groupsOf.get(string) ?? 0) | (1 << group));
    });
    let walks = Array.from(groupsOf, ([string, bits]) => ({ symbols: string.toLowerCase(), bits, state: 0 }));
    this.#longest = Math.max(0, ...walks.map(({ symbols }) => symbols.length));
    const mostStates = walks.reduce((sum, { symbols }) => sum + symbols.length, 1);
    const next = new Int32Array(mostStates * ROW);
    const groupsEndingAt = new Int32Array(mostStates);
    // For each state, the state of its longest proper suffix.
    const suffixes = [0];

    // All strings advance by one character in a round, so that a suffix's row is complete before it is copied.
    for (let depth = 0; walks.length > 0; depth++) {
      const firstNew = suffixes.length;
      for (const walk of walks) {
        const code = walk.symbols.charCodeAt(depth) & 127;
        const known = next[walk.state + code] as number;
        if (known < firstNew * ROW) {
          link(next, walk.state, code, suffixes.length * ROW);
          suffixes.push(known);
        }
        walk.state = next[walk.state + code] as number;
        if (depth === walk.symbols.length - 1) (groupsEndingAt[walk.state / ROW] as number) |= walk.bits;
      }
      for (let index = firstNew; index < suffixes.length; index++) {
        const suffix = suffixes[index] as number;
        next.copyWithin(index * ROW, suffix, suffix + ROW);
        (groupsEndingAt[index] as number) |= groupsEndingAt[suffix / ROW] as number;
      }
      walks = walks.filter(({ symbols }) => symbols.length > depth + 1);
    }
    this.#next = next;
    this.#groupsEndingAt = groupsEndingAt;
  }

  /** The index of the last character of each string of one group in the text, in order. */
  endsIn(text: string, group: number): number[] {
    const next = this.#next;
    const groupsEndingAt = this.#groupsEndingAt;
    const ends: number[] = [];
    let state = 0;
    for (let offset = 0; offset < text.length; offset += chunk.length) {
      const length = chunk.write(text.slice(offset, offset + chunk.length), "latin1");
      for (let index = 0; index < length; index++) {
        state = next[state + ((chunk[index] as number) & 127)] as number;
        if (((groupsEndingAt[state >> 7] as number) >> group) & 1) ends.push(offset + index);
      }
    }
    return ends;
  }

  /** Bit `i` is set when a string of group `i` may be in the text. */
  groupsIn(text: string): number {
    const next = this.#next;
    const groupsEndingAt = this.#groupsEndingAt;
    const overlap = this.#longest;
    let found = 0;
    for (let offset = 0; offset < text.length; offset += chunk.length - overlap) {
      // Copying to bytes first is nearly twice as fast as charCodeAt on a sliced string.
      const length = chunk.write(text.slice(offset, offset + chunk.length), "latin1");
      // Each step waits for the one before it, so two overlapping halves are walked side by side.
      const steps = Math.min(length, (length + overlap + 1) >> 1);
      const second = length - steps;
      let early = 0;
      let late = 0;
      for (let index = 0; index < steps; index++) {
        early = next[early + ((chunk[index] as number) & 127)] as number;
        late = next[late + ((chunk[second + index] as number) & 127)] as number;
        found |= (groupsEndingAt[early >> 7] as number) | (groupsEndingAt[late >> 7] as number);
      }
    }
    return found;
  }
}

const [ZERO, NINE, LOWER_A, LOWER_Z, TO_UPPER_CASE] = [48, 57, 97, 122, -32];

/** A letter leads on in either case, and a digit stands for all ten. */
function link(next: Int32Array, from: number, code: number, to: number): void {
  next[from + code] = to;
  if (code >= LOWER_A && code <= LOWER_Z) next[from + code + TO_UPPER_CASE] = to;
  if (code >= ZERO && code <= NINE) next.fill(to, from + ZERO, from + NINE + 1);
}
