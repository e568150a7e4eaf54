// Lessons go into prompts, so text from a trace is kept to one short line that cannot close its own quotes.

const MAX_NAME_CHARS = 80;
const MAX_QUOTE_CHARS = 300;

function oneLine(text: string, limit: number): string {
  const line = text.replace(/[\s\p{C}`]+/gu, " ").trim();
  return line.length > limit ? `${line.slice(0, limit).toWellFormed()}…` : line;
}

export function asCode(name: unknown): string {
  return `\`${oneLine(String(name), MAX_NAME_CHARS)}\``;
}

export function asQuote(text: string): string {
  return `"${oneLine(text, MAX_QUOTE_CHARS)}"`;
}
