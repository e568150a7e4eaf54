import * as z from "zod";

/** A key may be left out or left empty; an unknown key is an error. */
export function section<Shape extends Record<string, z.ZodType>>(shape: Shape) {
  const optional = Object.entries(shape).map(([key, schema]) => [key, schema.nullish()]);
  return z.strictObject(Object.fromEntries(optional));
}

// YAML 1.1, which Python reads, spells booleans these ways too.
export const flag = z.union(
  [z.boolean(), z.stringbool({ truthy: ["true", "yes", "on"], falsy: ["false", "no", "off"] })],
  {
    error: "expected true or false",
  },
);
export const text = z.union([z.string(), z.number().transform(String)], { error: "expected text" });
export const name = text.pipe(z.string().trim().min(1));
export const number = (check: z.ZodNumber) =>
  z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), check);
export const count = (min: number) => number(z.number().int().min(min));
export const dollars = number(z.number().min(0).max(1e6));
export const fields = z
  .array(name)
  .nullish()
  .transform((list) => list ?? []);
