import { AgentProfError, InputFault } from "../model/errors.js";
import type { Micros } from "../model/span.js";
import { readTime } from "../payload/time.js";

/** Every filter but `agent` selects whole runs. `agent` selects that agent's spans, and the waste claimed on them. */
export interface Filter {
  /** Runs that start at or after this: a date, a time, or an age such as `7d`. UTC unless it says otherwise. */
  since?: string;
  /** Runs that start before this. */
  until?: string;
  environment?: string;
  release?: string;
  agent?: string;
  source?: string;
}

const UNIT_MICROS = { m: 60e6, h: 3600e6, d: 86_400e6, w: 604_800e6 };

export function parseMoment(text: string, option: string): Micros {
  const age = /^(\d+)\s*([mhdw])$/i.exec(text.trim());
  if (age) return Date.now() * 1000 - Number(age[1]) * UNIT_MICROS[age[2]?.toLowerCase() as keyof typeof UNIT_MICROS];
  const full = text.includes(":") ? text.replace(/([T ]\d\d?:\d\d)(?![:\d])/, "$1:00") : `${text} 00:00:00`;
  try {
    return readTime(full, option) as Micros;
  } catch (error) {
    if (!(error instanceof InputFault)) throw error;
    throw new AgentProfError(
      "usage",
      `${option} must be a date such as 2026-03-14, a time such as 2026-03-14T09:00Z, or an age such as 7d.`,
    );
  }
}

/** Only the filters that are set. */
export function pickFilter({ since, until, environment, release, agent, source }: Filter): Filter {
  return Object.fromEntries(
    Object.entries({ since, until, environment, release, agent, source }).filter(([, value]) => value !== undefined),
  );
}

export function checkFilter({ since, until }: Filter): void {
  if (since !== undefined) parseMoment(since, "--since");
  if (until !== undefined) parseMoment(until, "--until");
}
