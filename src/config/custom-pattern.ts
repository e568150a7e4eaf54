const LEADING_FLAGS = /^(?:\(\?[aimsux]+\))+/;

const SYNTAX = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?P<|\(\?P=(\w+)\)|\{,(\d+)\}/gs;

const VERBOSE_FILLER = /(\\.|\[(?:\\.|[^\]\\])*\])|\s+|#[^\n]*/gs;

const RESPELLED: Record<string, string> = { "(?P<": "(?<", "\\A": "(?<![^])", "\\Z": "(?![^])" };

/** Compiles a JavaScript or Python pattern to a global RegExp. Throws SyntaxError. */
export function compileCustomPattern(regex: string): RegExp {
  const header = LEADING_FLAGS.exec(regex)?.[0] ?? "";
  let source = regex.slice(header.length);
  if (header.includes("x")) source = source.replace(VERBOSE_FILLER, "$1");
  source = source.replace(SYNTAX, (syntax: string, groupName?: string, most?: string) => {
    if (groupName) return `\\k<${groupName}>`;
    return most ? `{0,${most}}` : (RESPELLED[syntax] ?? syntax);
  });
  const flags = [..."ims"].filter((flag) => header.includes(flag)).join("");
  // Unicode mode rejects escapes that Python allows, such as `\-`, so it is on only where it is needed.
  return new RegExp(source, `g${flags}${/\\[pP]\{|\\u\{/.test(source) ? "u" : ""}`);
}
