import type { Digest } from "../model/facts.js";
import { WORD_START } from "./redact/masks.js";

// A user's id is often on a trace's root alone, and its children, which may come first or in another file, quote it. The
// store has only the id's digest, so to find it in a text, each stretch that could be it is hashed in turn. The id's
// shape says which could: its length, and whether it holds a digit and a space.

/** As `findLiterals` has it: shorter ids would match all over ordinary text. */
const SHORTEST_ID = 4;
const HAS_DIGIT = 1;
const HAS_SPACE = 2;
const LENGTH_UNIT = 4;

const WORD_STARTS = new RegExp(`${WORD_START}(?=\\S)|(?=[^A-Za-z0-9\\s])`, "g");
const ALPHANUMERIC_PAIR = /^[A-Za-z0-9]{2}/;
/** For a row that was stored without the shape: anything that looks like an id. */
const ID_LIKE = /[A-Za-z0-9][\w@|+-]*(?:[.:][\w@|+-]+)*/g;

export interface HiddenIdentity {
  digest: Digest;
  shape: number | null;
}

export function idShape(id: string | null): number | null {
  if (!id) return null;
  return id.length * LENGTH_UNIT + (/\d/.test(id) ? HAS_DIGIT : 0) + (/\s/.test(id) ? HAS_SPACE : 0);
}

/** The ids that the text quotes. */
export function findIdentities(
  text: string,
  hidden: readonly HiddenIdentity[],
  digestOf: (text: string) => Digest,
): string[] {
  return hidden.flatMap(({ digest, shape }) => {
    const stretches = shape === null ? (text.match(ID_LIKE) ?? []) : stretchesOf(text, shape);
    return stretches.find((stretch) => digestOf(stretch) === digest) ?? [];
  });
}

function stretchesOf(text: string, shape: number): string[] {
  const length = Math.floor(shape / LENGTH_UNIT);
  if (length < SHORTEST_ID) return [];
  const stretches: string[] = [];
  // Most words are too short or lack a digit, and are passed over whole.
  for (const word of shape & HAS_SPACE ? [text] : text.split(/[\s"]/)) {
    if (word.length < length || (shape & HAS_DIGIT && !/\d/.test(word))) continue;
    for (const { index } of word.matchAll(WORD_STARTS)) {
      const end = index + length;
      if (end > word.length) break;
      const stretch = word.slice(index, end);
      if (!ALPHANUMERIC_PAIR.test(word.slice(end - 1, end + 1)) && idShape(stretch) === shape) stretches.push(stretch);
    }
  }
  return stretches;
}
