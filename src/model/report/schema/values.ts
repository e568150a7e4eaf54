import { z } from "zod";
import { BASES } from "../../finding.js";

export const usd = z
  .string()
  .regex(/^-?\d+\.\d{9}$/)
  .meta({ id: "usd", description: "US dollars, with nine decimals." });
export const time = z.string().meta({ id: "time", description: "An ISO 8601 time in UTC." });
export const timeIfKnown = time.nullable().describe("Null for a run with no clock.");

export const count = z.int().nonnegative().meta({ id: "count" });
export const level = z.enum(["low", "medium", "high"]).meta({ id: "level" });
export const basis = z.enum(BASES).meta({
  id: "basis",
  description: "measured: spend that bought nothing. modelled: the same tokens repriced. assumed: a configured ratio.",
});
export const text = z.string();
export const texts = z.array(text);
