import type { Money } from "../money.js";

/** What was spent at one path itself, and not below it. */
export interface Stack {
  /** Workflow, agent, call and context source, as far as they apply. */
  path: string[];
  cost: Money;
  waste: Money;
  tokens: number;
  /** Null if its runs have no clock. */
  micros: number | null;
  fix_ids: string[];
}
