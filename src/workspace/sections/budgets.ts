export const DEFAULT_BUDGETS = {};
