import type { Chat } from "./chat.js";
import type { Role } from "./role.js";
import type { WasteKind } from "./run.js";

/** Something that resembles waste of a kind, and is not. */
export interface Resemblance {
  kind: WasteKind;
  why: string;
}

export interface Scenario {
  /** In a fleet of the default size. */
  runs: number;
  script: (chat: Chat) => void;
  resembles?: Resemblance;
  /** AGENT spans around the agent's own, outermost first. */
  wrappers?: string[];
  /** The name of a plain root, under which each turn is an AGENT span. */
  graph?: string;
}

/** The week's work of one role. */
export interface Job {
  role: Role;
  /** Healthy runs through the role's everyday tools, in a fleet of the default size. */
  routineRuns: number;
  scenarios: Scenario[];
  /** Keeps the runs further apart than the cache lifetime, instead of in bursts. */
  sparse?: boolean;
  /** Holds however large the fleet is. */
  mostRuns?: number;
}

export function lookAlike(kind: WasteKind, why: string, runs: number, script: Scenario["script"]): Scenario {
  return { runs, script, resembles: { kind, why } };
}
