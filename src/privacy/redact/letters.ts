// Ranges for use inside `[…]`. They are a little wider than `\p{L}` and its kin, which take V8 so long to compile that
// every command would start later.

export const LETTERS = String.raw`A-Za-z\u00c0-\u1fff\u3040-\ud7ff`;
/** Latin, Greek and Cyrillic. Accented Latin letters alternate in case, and all count. */
export const CAPITALS = String.raw`A-Z\u00c0-\u00de\u0100-\u024f\u0386-\u03ab\u0400-\u042f\u1e00-\u1eff`;
/** With the scripts that have no case. */
export const SMALL_LETTERS = String.raw`a-z\u00df-\u1fff\u3040-\ud7ff`;
