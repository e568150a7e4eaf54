import stringWidth from "string-width";
import { expect, test } from "vitest";
import { width } from "../../../src/sinks/words/text.js";

test("the short cut for narrow text agrees with the full measure", () => {
  const characters = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code));
  expect(characters.filter((char) => width(`a${char}`) !== stringWidth(`a${char}`))).toEqual([]);
});
