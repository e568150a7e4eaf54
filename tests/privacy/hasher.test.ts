import { createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Hasher } from "../../src/privacy/hasher.js";

test("digests are HMAC-SHA256", () => {
  const property = fc.property(
    fc.uint8Array({ maxLength: 100 }),
    fc.string({ unit: "grapheme" }),
    fc.constantFrom(1, 1, 100_000),
    (key, piece, times) => {
      const [hasher, text] = [new Hasher(key), piece.repeat(times)];
      expect(hasher.digest(text)).toBe(createHmac("sha256", key).update(text).digest("base64url").slice(0, 12));
      expect(hasher.measure(text).size).toBe(Buffer.byteLength(text));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});
