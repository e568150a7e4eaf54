import type { RetrievalFacts, Terms } from "../../model/facts.js";
import { asString, isObject } from "../../model/json.js";
import { stems } from "./terms.js";

const MAX_PASSAGES = 30;
const PASSAGE_CHARS = 4000;
const MAX_QUERY_STEMS = 16;
const MAX_JUNK_STEMS = 80;

/** On a similarity scale from 0 to 1, a passage this close can match in meaning while sharing no word. */
const SIMILAR = 0.5;
const DISTANCE_METRIC = /distance|l2|euclid/i;

interface Passage {
  text: string;
  score: number | null;
}

function readPassages(output: unknown): Passage[] | null {
  const list = isObject(output)
    ? (output.results ?? output.documents ?? output.matches ?? output.hits ?? output.passages ?? output.chunks)
    : output;
  if (!Array.isArray(list)) return null;
  const passages = list.slice(0, MAX_PASSAGES).map((item): Passage => {
    if (!isObject(item)) return { text: asString(item) ?? "", score: null };
    const body = asString(
      item.text ?? item.page_content ?? item.pageContent ?? item.content ?? item.snippet ?? item.chunk ?? item.body,
    );
    const score = item.score ?? item.similarity ?? item.relevance_score;
    return {
      text: body ? `${asString(item.title) ?? ""} ${body.slice(0, PASSAGE_CHARS)}` : "",
      score: typeof score === "number" ? score : null,
    };
  });
  return passages.every(({ text }) => text !== "") ? passages : null;
}

/**
 * Judges each passage by the share of the query's words that it has. Scores only ever excuse a passage, because
 * their scales differ: rank fusion peaks near 0.03. A tool counts as a retrieval if it returns scored passages.
 */
export function readRetrieval(
  input: unknown,
  output: unknown,
  { isRetriever, metric }: { isRetriever: boolean; metric: unknown },
  encode: (stems: string[]) => Terms | undefined,
): RetrievalFacts | undefined {
  const query = asString(
    isObject(input) ? (input.query ?? input.q ?? input.question) : isRetriever ? input : undefined,
  );
  if (!query) return undefined;
  const first: unknown = Array.isArray(output) ? output[0] : null;
  if (!isRetriever && isObject(first) && first.score === undefined) return undefined;
  const passages = readPassages(output);
  if (!passages || (!isRetriever && (passages[0]?.score ?? null) === null)) return undefined;

  const asked = stems(query.slice(0, 1000), MAX_QUERY_STEMS);
  const scoresMeanSimilarity = !DISTANCE_METRIC.test(asString(metric) ?? "");
  const isOffTopic = ({ text, score }: Passage): boolean => {
    if (asked.length < 2 || (scoresMeanSimilarity && score !== null && score >= SIMILAR && score <= 1)) return false;
    const lower = text.toLowerCase();
    const shared = asked.filter((stem) => lower.includes(stem)).length;
    return shared === 0 || (shared === 1 && asked.length >= 4);
  };
  const junk = passages.filter(isOffTopic);
  const scores = passages.flatMap(({ score }) => score ?? []);
  const facts: RetrievalFacts = {
    passages: passages.length,
    offTopic: junk.length,
    topScore: scores.length > 0 ? Math.max(...scores) : undefined,
  };
  if (junk.length === 0) return facts;

  const wanted =
    `${query} ${passages.flatMap((passage) => (junk.includes(passage) ? [] : [passage.text]))}`.toLowerCase();
  const onlyInJunk = stems(junk.map(({ text }) => text.slice(0, 600)).join("\n"), 2 * MAX_JUNK_STEMS).filter(
    (stem) => !wanted.includes(stem),
  );
  return { ...facts, junk: encode(onlyInJunk.slice(0, MAX_JUNK_STEMS)) };
}
