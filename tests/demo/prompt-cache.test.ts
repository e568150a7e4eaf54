import { describe, expect, test } from "vitest";
import { PromptCache } from "../../src/demo/gallery/cache.js";

describe("the simulated prompt cache", () => {
  const prefix = { key: "system", tokens: 2000 };
  const at = (seconds: number) => ({ start: seconds * 1000, end: seconds * 1000 + 5000 });

  test("an entry is readable from its writer's end until a lifetime after its last use", () => {
    const cache = new PromptCache(5);
    const reads = [0, 1, 200, 400, 800].map((seconds) => cache.use("model", [prefix], at(seconds)));
    expect(reads.map((read) => read.readTokens)).toEqual([0, 0, 2000, 2000, 0]);
    expect(reads.map((read) => read.firstReadTokens)).toEqual([0, 0, 2000, 0, 0]);
  });

  test("another model or a short shared prefix reads nothing", () => {
    const cache = new PromptCache(5);
    const short = { key: "tools", tokens: 1023 };
    cache.use("model", [short, prefix], at(0));
    expect(cache.use("other", [short, prefix], at(10)).readTokens).toBe(0);
    expect(cache.use("model", [short, { key: "edited", tokens: 2000 }], at(20)).readTokens).toBe(0);
  });
});
