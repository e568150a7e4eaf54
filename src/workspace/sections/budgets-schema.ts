import * as z from "zod";
import { count, dollars, flag, name, section } from "./fields.js";

/** `0.1` or `10%`. A bare `10` could be either, and read as 1,000% it would pass anything. */
function ratio(most: number) {
  const error = "expected a fraction from 0 to 1 such as 0.1, or a percentage such as 10%";
  const bare = z.number({ error }).min(0, { error }).max(1, { error });
  const percentage = z
    .string()
    .regex(/^\s*\d*\.?\d+\s*%\s*$/, { error })
    .transform((text) => Number(`${text.replace(/[\s%]/g, "")}e-2`))
    .pipe(z.number().max(most, { error }));
  return z.union([percentage, z.string().trim().min(1).transform(Number).pipe(bare), bare], { error });
}

export const budgetsSchema = section({
  max_regression: ratio(Number.MAX_VALUE),
  max_cost_per_run: z.preprocess((value) => (typeof value === "string" ? value.replace(/^\$/, "") : value), dollars),
  max_waste_ratio: ratio(1),
  max_tokens_per_run: count(0),
  max_failure_rate: ratio(1),
  min_cache_hit_rate: ratio(1),
  fail_on: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(name)),
  baseline: name,
  include_assumed: flag,
  min_runs: count(1),
  max_unpriced_ratio: ratio(1),
  baselines_dir: name,
});
