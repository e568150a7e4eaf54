const STOP_WORDS = new Set(
  `the and for are was were has have had not but you your our its this that these those with from into onto about after
   before over under than then there here what when where which who whom why how can could will would should may might
   does did get got been being any all each some such only also just very more most many much per via out off they them
   their his her she him please according`.split(/\s+/),
);

/** Scripts without spaces are cut into pairs of characters. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|\d+(?:[.,]\d+)*|[\p{L}\p{M}]{3,}/gu;
const STEM_CHARS = 5;

/** The distinct numbers and word stems of a text, in order, without words that carry no topic. */
export function stems(text: string, limit: number): string[] {
  const found = new Set<string>();
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    if (!STOP_WORDS.has(word)) found.add(isFigure(word) ? word : word.replace(/(?<=...)s$/, "").slice(0, STEM_CHARS));
    if (found.size === limit) break;
  }
  return [...found];
}

export function isFigure(stem: string): boolean {
  return stem.charCodeAt(0) <= 0x39;
}
