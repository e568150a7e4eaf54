import type { Lesson } from "../../model/lesson.js";
import { checkLimit } from "../../model/limits.js";
import { stems } from "../../payload/signals/terms.js";
import { DEFAULT_NAMESPACE } from "./files.js";

export interface LessonQuery {
  /** Only this agent's lessons. */
  agent?: string;
  /** Default: `default`. */
  namespace?: string;
  /** Default: 5 in a search, and all in a list. */
  limit?: number;
}

const MAX_STEMS = 500;
/** The wording of a lesson is partly a template, so a word there says less than one in its tasks or tags. */
const CONTENT_WEIGHT = 0.5;

export function filterLessons(
  lessons: readonly Lesson[],
  { agent, namespace = DEFAULT_NAMESPACE, limit }: LessonQuery,
): Lesson[] {
  if (limit !== undefined) checkLimit(limit);
  return lessons
    .filter((lesson) => lesson.namespace === namespace && (agent === undefined || lesson.agent_name === agent))
    .slice(0, limit);
}

function stemsOf(text: string): string[] {
  return stems(text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " "), MAX_STEMS);
}

/** Ranks by the words shared with the query, rare ones counting more, times confidence. No shared word, no result. */
export function searchLessons(
  all: readonly Lesson[],
  query: string,
  { limit = 5, ...filter }: LessonQuery = {},
): Lesson[] {
  const indexed = filterLessons(all, filter).map((lesson) => {
    const topic = [...lesson.applies_to, lesson.agent_name, ...lesson.evidence.map(({ task }) => task ?? "")].join(
      "\n",
    );
    const weights = new Map(stemsOf(lesson.content).map((stem) => [stem, CONTENT_WEIGHT]));
    for (const stem of stemsOf(topic)) weights.set(stem, 1);
    return { lesson, weights, score: 0 };
  });
  for (const stem of stemsOf(query)) {
    const holders = indexed.filter(({ weights }) => weights.has(stem));
    const rarity = Math.log(1 + indexed.length / holders.length);
    for (const entry of holders) entry.score += rarity * (entry.weights.get(stem) ?? 0) * entry.lesson.confidence;
  }
  const ranked = indexed.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return filterLessons(
    ranked.map(({ lesson }) => lesson),
    { ...filter, limit },
  );
}
