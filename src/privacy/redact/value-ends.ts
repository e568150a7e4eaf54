// Finds where a value ends in text that may be JSON at any depth of nesting, a repr, YAML or a shell line.
// A value that never ends runs to the end of the text: it may have been cut off.

import { matchAt, skip } from "./masks.js";

export interface StringEnd {
  contentEnd: number;
  /** Past the closing quote. Equal to `contentEnd` when the string was cut off. */
  end: number;
}

/**
 * `opener` is a quote with its backslashes: 0, 1, 3, 7… by nesting level. With k of them, a backslash in the content
 * takes 2(k+1), so the length of the run before a quote says whether it closes this string, is part of it, or closes
 * a string further out.
 */
export function stringEnd(text: string, contentStart: number, opener: string): StringEnd {
  const quote = opener.slice(-1);
  const level = opener.length;
  for (let at = nextQuote(text, quote, contentStart); at >= 0; at = nextQuote(text, quote, at + 1)) {
    if (text[at] !== quote) {
      if (endsJsonString(text, at)) return { contentEnd: at, end: at };
      continue;
    }
    const run = backslashesBefore(text, at, contentStart);
    // JSON doubles the backslash of a repr's `\'` but adds none to a bare `'`, so the rule above does not hold.
    const closes = quote === '"' ? run % (2 * level) === level - 1 : run === level - 1;
    if (closes && quote === "'" && text[at + 1] === "'") at++;
    else if (closes) return { contentEnd: at - level + 1, end: at + 1 };
    else if (quote === '"' && run % level !== level - 1) return { contentEnd: at - run, end: at - run };
  }
  return { contentEnd: text.length, end: text.length };
}

const ANY_QUOTE = /["'`]/g;

/** Double quotes are stopped at too, as one may end the JSON string that holds a repr. */
function nextQuote(text: string, quote: string, from: number): number {
  return quote === '"' ? text.indexOf(quote, from) : (matchAt(ANY_QUOTE, text, from)?.index ?? -1);
}

const JSON_START = /(?:\[\s{0,16}){0,8}(?:\{\s{0,16})?"/y;
const CLOSING_QUOTE = /"(?:[,:]\s{0,64}["[{\dtfn-]|\s{0,64}[\]}]|$)/y;

/** In `{"a":"token='x","b":1}` the value was cut off, and running on to the end would break the JSON. */
export function endsJsonString(text: string, index: number): boolean {
  if (!matchAt(CLOSING_QUOTE, text, index) || !matchAt(JSON_START, text, 0)) return false;
  return backslashesBefore(text, index, 0) % 2 === 0;
}

const STRUCTURE = /["'[\]{}()]/g;

/** `start` is at an opening bracket. In JSON, a container lies inside a string unless its key has plain double quotes. */
export function containerEnd(text: string, start: number, keyQuote?: string): number {
  let depth = 0;
  let index = start;
  for (let match = matchAt(STRUCTURE, text, index); match; match = matchAt(STRUCTURE, text, index)) {
    if (keyQuote !== '"' && endsJsonString(text, match.index)) return match.index;
    index = match.index + 1;
    if ("[{(".includes(match[0])) depth++;
    else if (!"]})".includes(match[0])) index = stringEnd(text, index, quoteAt(text, match.index, start)).end;
    else if (--depth === 0) return index;
  }
  return text.length;
}

// What may end an unquoted value.
export const ID_STOPS = /[\s"'`,;&<)\]}]|\\[nrt]/g;
export const WORD_STOPS = /[\s"'`]|\\[nrt]/g;
export const LINE_STOPS = /[\r\n"']|\\[nr]/g;
const AFTER_CLOSING_QUOTE = /[\s,:;.)\]}\\"']|$/y;

export function bareValueEnd(text: string, start: number, stops: RegExp): number {
  let index = start;
  for (let stop = matchAt(stops, text, index); stop; stop = matchAt(stops, text, index)) {
    const end = stop.index - backslashesBefore(text, stop.index, index);
    if (stop[0] !== '"' && stop[0] !== "'") return end;
    index = stop.index + 1;
    // A quote is part of the value in `Cookie: a="b"; c=d` and in `it's`.
    if (matchAt(AFTER_CLOSING_QUOTE, text, index)) return end;
    if (text[end - 1] === "=") index = stringEnd(text, index, text.slice(end, index)).end;
  }
  return text.length;
}

const LINE_BREAK = /(?:\r|\\{1,16}r)?(?:\n|\\{1,16}n)/y;
const INDENT = /[ \t]*/y;
const BLOCK_LINE_END = /[\r\n]|\\[nr]|"[}\]]|",(?:\\{0,15}"|[{[])/g;

/** The YAML lines after `lineEnd` that belong to a key indented by `keyIndent`. */
export function indentedBlock(
  text: string,
  lineEnd: number,
  keyIndent: number,
): { start: number; end: number } | undefined {
  let start = -1;
  let end = lineEnd;
  for (let index = end; ; ) {
    const lineStart = skip(LINE_BREAK, text, index);
    if (lineStart === index) break;
    index = skip(INDENT, text, lineStart);
    if (matchAt(LINE_BREAK, text, index)) continue;
    const indent = index - lineStart + (text.startsWith("- ", index) ? 1 : 0);
    if (indent <= keyIndent) break;
    if (start < 0) start = index;
    const stop = matchAt(BLOCK_LINE_END, text, index)?.index ?? text.length;
    end = stop - backslashesBefore(text, stop, index);
    index = end;
  }
  return start < 0 ? undefined : { start, end };
}

function quoteAt(text: string, index: number, floor: number): string {
  return text.slice(index - backslashesBefore(text, index, floor), index + 1);
}

function backslashesBefore(text: string, index: number, floor: number): number {
  let start = index;
  while (start > floor && text[start - 1] === "\\") start--;
  return index - start;
}
