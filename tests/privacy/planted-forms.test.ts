import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PLANTED_FORMS } from "../support/planted.js";
import { asText, nest, redactor, unnest } from "./redactor-support.js";

describe.each(PLANTED_FORMS)("$name", (form) => {
  const values = fc.sample(form.value, { seed: 11, numRuns: 3 });

  it("is masked once and for all, at any depth of JSON, which stays valid", () => {
    for (const value of values) {
      const planted = form.plant(value);
      expect(JSON.stringify(redactor.redactValue(planted))).not.toContain(value);
      for (const levels of [0, 1, 2, 3]) {
        const redacted = redactor.redact(nest(asText(planted), levels));
        expect(redacted).not.toContain(value);
        expect(redactor.redact(redacted)).toBe(redacted);
        const inner = unnest(redacted, levels);
        if (typeof planted === "object") expect(JSON.parse(inner)).toEqual(redactor.redactValue(planted));
      }
    }
  });

  it("leaves no start of its value in a preview that cuts it", () => {
    const value = values[0] as string;
    for (const levels of [0, 1]) {
      const text = nest(`${asText(form.plant(value))}\n${"and so on ".repeat(20)}`, levels);
      const start = text.indexOf(value);
      for (let kept = 4; kept <= value.length; kept++) {
        expect(redactor.preview(text, start + kept)).not.toContain(value.slice(0, 4));
      }
    }
  });
});

describe("forms among others", () => {
  const QUICK = { seed: 7, numRuns: 400 };
  const planting = fc
    .constantFrom(...PLANTED_FORMS)
    .chain((form) => form.value.map((value) => ({ value, planted: form.plant(value) })));
  const plantings = fc.array(planting, { minLength: 1, maxLength: 5 });

  it("have distinct names", () => {
    expect(new Set(PLANTED_FORMS.map(({ name }) => name)).size).toBe(PLANTED_FORMS.length);
  });

  it("leak nothing, keep JSON valid and need no second redaction", () => {
    const property = fc.property(plantings, fc.boolean(), fc.nat(2), (all, asLines, levels) => {
      const parts = all.map(({ planted }) => planted);
      const text = nest(asLines ? parts.map(asText).join("\n\n") : JSON.stringify(parts), levels);
      const redacted = redactor.redact(text);
      for (const { value } of all) expect(redacted).not.toContain(value);
      expect(redactor.redact(redacted)).toBe(redacted);
      const inner = unnest(redacted, levels);
      if (!asLines) expect(JSON.parse(inner)).toHaveLength(parts.length);
    });
    fc.assert(property, QUICK);
  });

  it("leak nothing from a preview of any length", () => {
    const property = fc.property(plantings, fc.nat(400), (all, length) => {
      const preview = redactor.preview(JSON.stringify(all.map(({ planted }) => planted)), length);
      expect(preview.length).toBeLessThanOrEqual(length);
      for (const { value } of all) expect(preview).not.toContain(value);
    });
    fc.assert(property, QUICK);
  });
});
