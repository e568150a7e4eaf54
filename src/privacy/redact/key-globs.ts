export const IGNORED = "«redacted»";

/** Globs (`*`, `?`, `[abc]`, `[!abc]`) as one test of a whole key, in any letter case. */
export function compileKeyGlobs(globs: readonly string[]): (key: string) => boolean {
  const patterns = globs.map((glob) =>
    glob.replace(/\*+|\?|\[(!?)([^\]]+)\]|[\\^$.+()|[\]{}]/g, (token, not?: string, set?: string) => {
      if (set !== undefined)
        return `[${not ? "^" : ""}${set.replace(/[\\^[]/g, "\\$&").replace(/(.)-(.)/g, (range, a, b) => (a <= b ? range : ""))}]`;
      return token[0] === "*" ? ".*" : token === "?" ? "." : `\\${token}`;
    }),
  );
  const pattern = new RegExp(`^(?:${patterns.join("|")})$`, "is");
  return (key) => globs.length > 0 && key.length <= 1000 && pattern.test(key);
}

/** Masks the whole value under each matching key, at any depth, and inside strings that hold JSON. */
export function maskKeys(value: unknown, matches: (key: string) => boolean): unknown {
  if (typeof value === "string") return /^\s*[[{]/.test(value) ? maskText(value, matches) : value;
  if (Array.isArray(value)) return value.map((item) => maskKeys(item, matches));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, matches(key) ? IGNORED : maskKeys(item, matches)]),
  );
}

function maskText(text: string, matches: (key: string) => boolean): string {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    return text;
  }
  const masked = JSON.stringify(maskKeys(parsed, matches));
  // Text with nothing to mask keeps its spacing.
  return masked === JSON.stringify(parsed) ? text : masked;
}
