import type { SafeText } from "../../model/safe-text.js";
import { safe, safeJoin, safeSlice } from "../../privacy/compose.js";
import type { Hasher } from "../../privacy/hasher.js";

/** Dates, names and ids are usually put at the top of a prompt, so that is where each line gets its own digest. */
const SINGLE_PIECES = 24;
const LONG_LINE = 400;
const BLOCK_DIGEST_CHARS = 6;

/**
 * Splits a system prompt so that two versions can be compared without their text. After the first lines, a block
 * ends at a line whose length is a multiple of eight: that depends on content alone, so an inserted line changes
 * one block and shifts no other. `unpackBlocks` reads the result.
 */
export function splitBlocks(text: string, hasher: Hasher): SafeText {
  const blocks: SafeText[] = [];
  let pending = "";
  let firstLine = 1;
  const close = (): void => {
    const { digest, size } = hasher.measure(pending);
    blocks.push(safe`${firstLine},${size},${safeSlice(digest, 0, BLOCK_DIGEST_CHARS)}`);
    pending = "";
  };
  text.split("\n").forEach((line, index) => {
    if (line === "") return;
    for (const piece of line.length > LONG_LINE ? line.split(/(?<=[.!?。] )/) : [line]) {
      if (pending === "") firstLine = index + 1;
      pending += `${piece}\n`;
      if (blocks.length < SINGLE_PIECES || piece.length % 8 === 0) close();
    }
  });
  if (pending !== "") close();
  return safeJoin(blocks, " ");
}
