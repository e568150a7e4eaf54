// Readable filler. Sentences are assembled from a topic's nouns, so each agent sounds like its trade.
import type { Random } from "../random.js";

export type Topic = readonly string[];

const CHARACTERS_PER_TOKEN = 4;

export function countTokens(text: string): number {
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

const ADJECTIVES = ["latest", "original", "current", "previous", "regional", "shared", "revised", "default", "linked"];
const VERBS = [
  "matches",
  "covers",
  "refers to",
  "depends on",
  "comes before",
  "explains",
  "is listed under",
  "affects",
];
const ENDINGS = [
  "as of last week",
  "in most cases",
  "for this quarter",
  "in both regions",
  "since the spring",
  "for now",
];
const ORDERS = ["Check", "Quote", "Summarise", "Confirm", "Cite", "Look up", "Compare", "Describe"];
const CONDITIONS = ["before you mention", "whenever someone asks about", "unless it contradicts", "together with"];
const MANNERS = ["and keep it brief", "and name your source", "in plain language", "and say what is uncertain"];

function phrase(random: Random, topic: Topic): string {
  return `${random.pick(ADJECTIVES)} ${random.pick(topic)}`;
}

function sentence(random: Random, topic: Topic): string {
  return `The ${phrase(random, topic)} ${random.pick(VERBS)} the ${phrase(random, topic)} ${random.pick(ENDINGS)}.`;
}

function fill(tokens: number, separator: string, nextPiece: (count: number) => string): string {
  const pieces: string[] = [];
  for (let length = 0; length < tokens * CHARACTERS_PER_TOKEN; ) {
    const piece = nextPiece(pieces.length + 1);
    pieces.push(piece);
    length += piece.length + separator.length;
  }
  return pieces.join(separator);
}

export function prose(random: Random, topic: Topic, tokens: number): string {
  return fill(tokens, " ", () => sentence(random, topic));
}

/** Numbered instructions, one a line. */
export function rules(random: Random, topic: Topic, tokens: number): string {
  const subject = (): string => `the ${phrase(random, topic)}`;
  return fill(
    tokens,
    "\n",
    (count) =>
      `${count}. ${random.pick(ORDERS)} ${subject()} ${random.pick(CONDITIONS)} ${subject()}, ${random.pick(MANNERS)}.`,
  );
}

/** A value that suits a tool's parameter or result field. */
export function fieldValue(random: Random, topic: Topic, field: string): string {
  const slug = (): string => random.pick(topic).replaceAll(" ", "-");
  if (field.endsWith("_id")) return `${field.slice(0, 3).toUpperCase()}-${random.int(100_000, 999_999)}`;
  if (field === "path") return `src/${slug()}/${slug()}.ts`;
  if (field === "url") return `https://example.com/articles/${slug()}-${random.int(100, 999)}`;
  if (field === "table") return slug().replaceAll("-", "_");
  if (field === "sql") return `SELECT * FROM ${fieldValue(random, topic, "table")} LIMIT ${random.int(10, 99)}`;
  if (field === "page") return "1";
  if (field === "region") return random.pick(["eu-west", "us-east", "ap-south"]);
  return `${phrase(random, topic)} and ${phrase(random, topic)}`;
}
