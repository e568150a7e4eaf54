import { expect, test } from "vitest";
import { TriggerSearch } from "../../src/privacy/redact/triggers.js";

test("a redaction trigger is found wherever it stands in a text of any length", () => {
  const search = new TriggerSearch([["@"], ["0 00 00 00 00"], ["absent"]]);
  for (const length of [13, 14, 27, 28, 29, 500, 4096, 4097, 9000]) {
    for (let at = 0; at + 13 <= length; at++) {
      const around = (trigger) => `${".".repeat(at)}${trigger}`.padEnd(length, ".");
      if (search.groupsIn(around("@")) !== 1 || search.groupsIn(around("6 12 34 56 78")) !== 2)
        expect.fail(`missed at ${at} of ${length}`);
    }
  }
  expect(search.groupsIn("")).toBe(0);
});
