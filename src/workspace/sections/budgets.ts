type Limit = number | null;

/** A limit that is null is not checked. Ratios are fractions. */
export const DEFAULT_BUDGETS = {
  max_regression: null as Limit,
  max_cost_per_run: null as Limit,
  max_waste_ratio: null as Limit,
  max_tokens_per_run: null as Limit,
  max_failure_rate: null as Limit,
  min_cache_hit_rate: null as Limit,
  fail_on: [] as string[],
  baseline: null as string | null,
  include_assumed: false,
  min_runs: 10,
  max_unpriced_ratio: 0.05,
  // Outside `.agentprof/`, which git ignores.
  baselines_dir: "agentprof-baselines",
};
