import { z } from "zod";
import { compileCustomPattern } from "./custom-pattern.js";

// How each type of value is read, as people type it in YAML or pass it as a flag. Loaded only when there is one to read.

export { z };

// YAML 1.1, which Python reads, spells booleans these ways too.
export const boolean = z.union(
  [z.boolean(), z.stringbool({ truthy: ["true", "yes", "on"], falsy: ["false", "no", "off"] })],
  { error: "expected true or false" },
);

export const anyText = z.union([z.string(), z.number().transform(String)], { error: "expected text" });

export const name = anyText.pipe(z.string().trim().min(1));

export const names = z
  .array(name)
  .nullish()
  .transform((list) => list ?? []);

export function numeric(range: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), range);
}

export function integer(least: number): z.ZodType<number> {
  return numeric(z.number().int().min(least));
}

export const usdAmount = numeric(z.number().min(0).max(1e6));

/** `0.1` or `10%`. A bare `10` could be either, and read as 1,000% it would pass anything. */
export function ratio(most: number): z.ZodType<number> {
  const error = "expected a fraction from 0 to 1 such as 0.1, or a percentage such as 10%";
  const bare = z.number({ error }).min(0, { error }).max(1, { error });
  const percentage = z
    .string()
    .regex(/^\s*\d*\.?\d+\s*%\s*$/, { error })
    .transform((text) => Number(`${text.replace(/[\s%]/g, "")}e-2`))
    .pipe(z.number().max(most, { error }));
  return z.union([percentage, z.string().trim().min(1).transform(Number).pipe(bare), bare], { error });
}

export const regex = z.string().refine(
  (source) => {
    try {
      return Boolean(compileCustomPattern(source));
    } catch {
      return false;
    }
  },
  { error: "not a valid regular expression" },
);

/** A key may be left out or left empty; an unknown key is an error. */
export function optionalKeys<Key extends string, Value>(
  shape: Record<Key, z.ZodType<Value>>,
): z.ZodType<Partial<Record<Key, Value | null>>> {
  const optional = Object.entries<z.ZodType>(shape).map(([key, check]) => [key, check.nullish()]);
  return z.strictObject(Object.fromEntries(optional)) as z.ZodType as z.ZodType<Partial<Record<Key, Value | null>>>;
}
