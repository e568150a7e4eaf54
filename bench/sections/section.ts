import type { Settings } from "../settings.js";
import type { Row } from "../table.js";

export type Case = (settings: Settings) => Promise<Row[]>;

export interface Section {
  /** Says how to read its ratios. */
  title: string;
  /** Runs only on request. */
  slow?: boolean;
  cases: Record<string, Case>;
}

export function casesFor<Name extends string>(
  names: readonly Name[],
  run: (name: Name, settings: Settings) => Promise<Row[]>,
): Section["cases"] {
  return Object.fromEntries(names.map((name): [Name, Case] => [name, (settings) => run(name, settings)]));
}
