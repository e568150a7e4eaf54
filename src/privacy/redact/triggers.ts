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
    this.#longest = Math.max(0, ...groups.flat().map(({ length }) => length));
    const root = newNode(0);
    const nodes = [root];
    groups.forEach((strings, group) => {
      for (const string of strings) insert(root, string, nodes).groups |= 1 << group;
    });
    this.#next = new Int32Array(nodes.length * ROW);
    this.#groupsEndingAt = new Int32Array(nodes.length);

    // Breadth first, so that the row of a node's longest proper suffix is complete before the node copies it.
    const queue = [{ node: root, suffix: 0 }];
    for (const { node, suffix } of queue) {
      this.#groupsEndingAt[node.state / ROW] = node.groups | (this.#groupsEndingAt[suffix / ROW] ?? 0);
      this.#next.copyWithin(node.state, suffix, suffix + ROW);
      for (const [symbol, child] of node.children) {
        queue.push({ node: child, suffix: this.#next[node.state + symbol] ?? 0 });
        for (const code of codesFor(symbol)) this.#next[node.state + code] = child.state;
      }
    }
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

interface TrieNode {
  state: number;
  groups: number;
  children: Map<number, TrieNode>;
}

function newNode(index: number): TrieNode {
  return { state: index * ROW, groups: 0, children: new Map() };
}

function insert(root: TrieNode, string: string, nodes: TrieNode[]): TrieNode {
  let node = root;
  for (const character of string.toLowerCase().replace(/\d/g, "0")) {
    const symbol = character.charCodeAt(0) & 127;
    let child = node.children.get(symbol);
    if (!child) {
      child = newNode(nodes.length);
      nodes.push(child);
      node.children.set(symbol, child);
    }
    node = child;
  }
  return node;
}

function codesFor(symbol: number): number[] {
  const character = String.fromCharCode(symbol);
  return [...(character === "0" ? "0123456789" : character + character.toUpperCase())].map((c) => c.charCodeAt(0));
}
