/** The SQL behind each order of `list`. */
export const RUN_SORTS = {
  start: "start_position",
  cost: "cost_usd",
  waste: "waste",
  findings: "findings",
  duration: "end_time - start_time",
} as const;

export type RunSort = keyof typeof RUN_SORTS;
