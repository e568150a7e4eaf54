import type { Money } from "./money.js";
import type { Micros } from "./span.js";

export type Level = "low" | "medium" | "high";

/** `measured`: spend that bought nothing. `modelled`: the same tokens repriced. `assumed`: a configured ratio. */
export type Basis = "measured" | "modelled" | "assumed";

export const BASES: readonly Basis[] = ["measured", "modelled", "assumed"];

/** Part of one span's cost that a finding calls waste. */
export interface Claim {
  spanId: string;
  amount: Money;
  /** The whole of that span's own cost. */
  spanCost: Money;
  /** The tool run whose share of a model call this is. Two claims on one share overlap; on two shares they do not. */
  share?: string;
}

export interface Evidence {
  spanId: string;
  type: string;
  message: string;
  attributes?: Record<string, string | string[] | number | boolean | null>;
}

/** Plain values that an analyzer needs to word its finding. Numbers under `sums` add up across the issues of a fix. */
export interface Detail {
  sums?: Record<string, number>;
  [key: string]: unknown;
}

/** One occurrence of a problem, as an analyzer reports it. Once stored it is an issue. */
export interface Finding<D extends Detail = Detail> {
  /** Default: the kind of the analyzer. A plugin names its own. */
  kind?: string;
  traceId: string;
  /** The spans involved. The first anchors the id. */
  spanIds: string[];
  agent: string;
  /** The tool, model call or prompt at fault. */
  subject: string;
  /** With the kind, agent and subject, this groups issues into a fix. */
  cause: string;
  title: string;
  severity: Level;
  confidence: Level;
  basis: Basis;
  firstSeen: Micros;
  lastSeen: Micros;
  /** What the spans involved cost in all. */
  totalCost: Money;
  claims: Claim[];
  /** Waste that is spread over the whole trace: a fraction of its cost, or all above a baseline. */
  overhead?: { amount: Money; fraction: number; baseline: Money };
  /** A saving that would change what the model sees, so it is not waste. */
  potential?: Money;
  detail: D;
  evidence: Evidence[];
}

/** A fix in words. */
export interface Advice {
  title: string;
  /** What happened, and why. */
  cause: string;
  change: string;
  tests: string[];
  /** How the dollars were worked out. */
  arithmetic: string;
}
